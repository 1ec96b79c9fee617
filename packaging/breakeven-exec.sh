#!/bin/sh
# `breakeven exec` for a container that has only sh and curl (7.55 or later):
#
#   breakeven-exec.sh --target NAME --job NAME [options] -- COMMAND...
#
# Options: --variant, --expected, --deadline, --size, --tasks, --ttl, --ok-exit, --strict, --quiet,
# --url, --token-file and --ca-file, as `breakeven exec --help` describes them. It also reads
# BREAKEVEN_URL, BREAKEVEN_TOKEN and BREAKEVEN_CA_FILE.

# Functions run from traps, which shellcheck cannot see, and LC_ALL is meant to stay local.
# shellcheck disable=SC2317,SC2030,SC2031

# The command inherits this shell's exported variables, so each name here starts with be_.
be_token=${BREAKEVEN_TOKEN-} be_ca=${BREAKEVEN_CA_FILE-}
unset BREAKEVEN_TOKEN
be_urls='' be_terms='' be_job='' be_ok=0 be_strict='' be_quiet='' be_count=0 be_token_file=''
be_helpers='' be_child='' be_witness='' be_got=0 be_seen=0 be_busy='' be_interrupted='' be_lost=''

# The signals to pass on. In a set of them, each has the bit of its place in this list.
be_signals='HUP INT QUIT USR1 USR2 ALRM TERM'

# A stderr that is full or broken costs at most a second, and never this shell's life.
say() (
  printf 'breakeven: %s\n' "$*" >&2 &
  be_writer=$!
  exec >/dev/null 2>&1
  { sleep 1 && kill -s KILL "$be_writer"; } &
  wait "$be_writer"
  kill -s KILL $! || :
)

nap() { sleep "$1" || sleep 1; } >/dev/null 2>&1

# In milliseconds. Not every date knows %N.
now() { date +%s.%N | sed -E -e 's/\.([0-9]{3}).*/\1/' -e 's/\..*/000/'; }

usage() {
  say "$1 Usage: $0 --target NAME --job NAME [options] -- COMMAND..."
  exit 2
}

json_string() (
  export LC_ALL=C
  printf '%s' "$1" | tr '\001-\037' '[ *]' | { cat && echo; } | sed -e 's/[\\"]/\\&/g' -e 's/.*/"&"/'
)

hex() { printf '%s' "$1" | od -An -v -tx1 | tr -d ' \n'; }

# A job or a variant that the daemon would refuse is cut to 240 bytes of printable ASCII, then "~"
# and its checksum. The daemon takes up to 255 bytes of UTF-8 with no control character.
json_name() (
  export LC_ALL=C
  be_more='[89ab].'
  be_letter="[2-7].|(c[2-9a-f]|d.|e0[ab].|e[1-9abcef]$be_more|ed[89].)$be_more"
  be_letter="$be_letter|(f0[9ab].|f[1-3]$be_more|f48.)$be_more$be_more"
  be_hex=$(hex "$1")
  if [ ${#be_hex} -gt 510 ] ||
    ! echo "$be_hex" | grep -Ev '^(20)+$' | grep -Eq "^($be_letter)*\$"; then
    set -- "$(printf '%s' "$1" | tr -c ' -~' '?' | cut -b -240)~$(printf '%s' "$1" | cksum | cut -d ' ' -f 1)"
  fi
  json_string "$1"
) 2>/dev/null

# field NAME: the text or the whole number that the last reply gives for NAME.
field() (
  export LC_ALL=C
  printf '%s\n' "$be_reply" |
    sed -n -E -e "s/.*\"$1\": ?\"(([^\"\\\\]|\\\\.)*)\".*/\\1/p" -e "s/.*\"$1\": ?([0-9]+).*/\\1/p" |
    sed 's/\\\(["\\]\)/\1/g'
)

# The first line that is not blank, since a file holds several tokens during a rotation.
token_in() { tr -d ' \t\r' <"$1" | sed -n '/./{p;q;}'; } 2>/dev/null

# call EACH ALL METHOD PATH [BODY]: tries each host for EACH seconds, and ALL at most, and sets
# be_status and be_reply. The token goes through stdin, where ps cannot show it.
call() {
  be_status=000 be_reply='' be_deadline=$(($(date +%s) + $2))
  [ ! -f "$be_token_file" ] || be_token=$(token_in "$be_token_file")
  for be_route in $be_last_route $be_routes; do
    be_left=$((be_deadline - $(date +%s))) be_url=${be_route#*:} be_direct=${be_route%%:*}
    [ "$be_left" -gt 0 ] || break
    be_reply=$(
      exec 2>/dev/null
      printf 'Authorization: Bearer %s\n' "$be_token" |
        curl -q --silent --globoff --header @- --connect-timeout 3 --write-out ' %{http_code}' \
          --max-time $((be_left < $1 ? be_left : $1)) ${be_direct:+--noproxy '*'} \
          ${be_ca:+--cacert "$be_ca"} --header 'Content-Type: application/json' --request "$3" \
          ${5:+--data-binary "$5"} --url "${be_url%/}$4"
    )
    be_status=${be_reply##* }
    case $be_status in 2?? | 40? | 41? | 422) be_last_route=$be_route && return ;; esac
  done
  be_last_route=''
}

# Says what went wrong, once for each run of failures. False if asking again cannot help.
fail() {
  be_detail=$(field detail)
  be_detail=${be_detail:-No usable answer from $be_urls}
  [ -n "$be_failing" ] || say "$be_target: ${be_detail%.}. $1"
  be_failing=yes
  case $be_status in 400 | 40[2-79] | 41? | 422) return 1 ;; esac
}

# Sleeps for that many whole seconds, or a fraction of one, and exits once this script has gone.
pause() {
  be_rest=${1%.*}
  [ "$be_rest" = "$1" ] || nap "$1"
  while kill -0 $$ 2>/dev/null; do
    [ $((be_rest -= 1)) -ge 0 ] || return 0
    nap 1
  done
  exit
}

# journal_has QUERY: 0 if it has an entry, 1 if not, 2 if it cannot be read. QUERY ends in a
# parameter that takes the time of the last receipt.
journal_has() {
  call 10 30 GET "/v1/decisions?limit=1&$1$(($(now) - be_receipt))ms"
  case $be_reply in *'"decisions":[]'*) return 1 ;; *'"decisions":['*) return 0 ;; esac
  return 2
}

# The daemon no longer has the lease. Unless its journal shows that the lease expired or that the
# store was lost, an operator, `restore` or `max_lease` ended it on purpose.
was_lost() {
  pause 1 # The daemon may refuse a renewal just before it journals why.
  if [ $(($(now) - be_receipt)) -ge $((be_ttl * 1000)) ]; then
    journal_has "target=$(hex "$be_target" | sed 's/../%&/g')&reason=lease_expired&since=" && return
  fi
  journal_has until=
  # With no journal to read, an outage is the only sign of loss.
  case $? in 0) false ;; 1) true ;; *) [ -n "$be_failing" ] || [ "${be_status#[05]}" != "$be_status" ] ;; esac
}

take() {
  call 30 30 POST /v1/leases "{\"id\":\"$be_lease\",\"target\":$(json_string "$be_target")$be_terms}"
  be_ttl=$(field ttl_seconds) be_receipt=$(now)
  [ "$be_status" = 200 ] && [ -n "$be_ttl" ] || return
  be_failing=''
  [ -n "$be_quiet" ] || say "$be_target: $(field sentence)"
}

# Returns once the lease is lost, and exits once it is ended or refused.
renew() {
  be_interval=$((be_ttl / 3))
  [ "$be_interval" -gt 0 ] || be_interval=0.3
  pause "$be_interval"
  while :; do
    call $((be_ttl < 30 ? be_ttl / 3 + 1 : 10)) 60 PUT "/v1/leases/$be_lease"
    if [ "$be_status" = 200 ]; then
      be_failing='' be_receipt=$(now)
      pause "$be_interval"
    elif [ "$be_status" != 404 ]; then
      fail "The lease was not renewed; the job goes on." || exit
      pause 1
    elif was_lost; then
      say "$be_target: The lease was lost; asking for it again."
      return
    else
      say "$be_target: The lease was ended at the daemon, so it is not renewed; the job goes on."
      exit
    fi
  done
}

# keep ID TARGET GATE: holds a lease while this script lives. It tells the first answer by killing
# the process GATE: with KILL for a grant, else with VTALRM.
keep() {
  # shellcheck disable=SC2086
  trap '' $be_signals
  exec >/dev/null
  be_lease=$1 be_target=$2 be_failing=''
  if take; then
    kill -s KILL "$3" 2>/dev/null
  else
    fail "$be_consequence"
    be_refused=$?
    kill -s VTALRM "$3" 2>/dev/null
    [ "$be_refused" = 0 ] || exit
    pause 2
    keep_asking
  fi
  while :; do
    renew
    kill -s VTALRM $$
    keep_asking
  done
}

keep_asking() {
  until take; do
    fail "Running without a lease." || exit
    pause 2
  done
}

# finish STATUS [SUCCEEDED]: releases every lease and exits. SUCCEEDED is true or false once the
# command has run. A lease that held only part of a good run, or no run, is cancelled: it must
# neither teach a run time nor say that the job failed.
finish() {
  # shellcheck disable=SC2086
  trap '' $be_signals VTALRM
  exec >/dev/null 2>&1
  # shellcheck disable=SC2086
  kill -s KILL $be_helpers $be_gates $be_witness
  be_releases=''
  for be_index in $be_leases; do
    case "$be_granted " in *" $be_index "*) be_partial=$be_lost ;; *) be_partial=yes ;; esac
    case ${2-}:$be_partial in
      true: | false:*) be_end=$2 ;;
      *) be_end='false&cancel=true' ;;
    esac
    call 3 7 DELETE "/v1/leases/$be_id-$be_index?succeeded=$be_end" &
    be_releases="$be_releases $!"
  done
  # shellcheck disable=SC2086
  wait $be_releases
  # A shell ends a loop on Ctrl-C only if its child died of it.
  if [ "$1" = 130 ] && [ -n "$be_interrupted" ]; then trap - INT && kill -s INT $$; fi
  exit "$1"
}

# An idle process beside the command, which nobody signals by its id. So a signal that it gets was
# sent to the whole process group or cgroup, and the command has got it too. On PROF, it exits with
# the set of signals that it has had.
start_witness() {
  # shellcheck disable=SC2016,SC2086
  $be_reset sh -c 'seen=0 bit=1
    for name in $1; do trap "seen=\$((seen | $bit))" "$name"; bit=$((bit * 2)); done
    trap "exit \$seen" PROF
    while kill -0 "$2"; do sleep 1 & wait $!; done; exit 0' witness "$be_signals" $$ >/dev/null 2>&1 &
  be_witness=$!
}

# Passes on each signal in be_got that the command has not had already.
pass_on() {
  be_handled=0
  while [ "$be_got" != 0 ]; do
    be_batch=$be_got be_got=0
    be_handled=$((be_handled | be_batch)) be_asked=$be_witness
    start_witness
    # systemd and `timeout` signal this shell first, and the other processes just after.
    # shellcheck disable=SC2086
    (trap '' $be_signals && nap 0.1)
    kill -s PROF "$be_asked"
    # Another trap may cut the wait short. A witness that was killed has seen nothing.
    for be_name in first again; do
      wait "$be_asked"
      be_answer=$?
      [ "$be_answer" -ge 127 ] || break
      be_answer=0
    done
    # A command that has made a group of its own misses what is sent to ours.
    kill -s 0 -- "-$be_child" || be_seen=$((be_seen | be_answer))
    be_bit=1
    for be_name in $be_signals; do
      # Where INT and QUIT could not be given back to the command, they reach it as TERM.
      case $be_name$be_reset in INT | QUIT) be_name=TERM ;; esac
      [ $((be_batch & ~be_seen & be_bit)) = 0 ] || kill -s "$be_name" "$be_child"
      be_bit=$((be_bit * 2))
    done
  done
  # The trap of a signal that came together with these may still be to run.
  be_seen=$((be_seen & ~be_handled))
}

# Notes that a trap has run, which may have cut a `wait` short.
wake() {
  be_woken=yes
  kill -0 "$be_child" || be_gone=yes
} 2>/dev/null

# on_signal BIT NUMBER. A trap can run inside another.
on_signal() {
  [ "$2" != 2 ] || be_interrupted=yes
  [ -n "$be_child$be_busy" ] || finish $((128 + $2))
  be_got=$((be_got | $1))
  while [ "$be_got" != 0 ] && [ -z "$be_busy" ]; do
    be_busy=yes
    wake
    if [ -z "$be_gone" ]; then pass_on; else be_got=0; fi
    be_busy=''
  done
} 2>/dev/null

while [ "${1-}" != -- ]; do
  [ $# -gt 1 ] || usage "The command is missing."
  case $1 in
    --*=*) be_option=${1%%=*} be_value=${1#*=} && shift && set -- "$be_option" "$be_value" "$@" ;;
  esac
  case $1 in
    --strict) be_strict=yes && shift && continue ;;
    --quiet | -q) be_quiet=yes && shift && continue ;;
    --target) be_count=$((be_count + 1)) && eval "be_target$be_count=\$2" ;;
    --job) be_job=$2 ;;
    --variant) be_terms="$be_terms,\"variant\":$(json_name "$2")" ;;
    --expected | --deadline | --size | --ttl)
      be_terms="$be_terms,\"${1#--}\":$(json_string "$2")"
      ;;
    --tasks)
      case $2 in '' | *[!0-9]*) usage "--tasks takes a whole number." ;; esac
      be_terms="$be_terms,\"tasks\":$2"
      ;;
    --ok-exit) be_ok="$be_ok,$2" ;;
    --url) be_urls="$be_urls $2" ;;
    --token-file) be_token_file=$2 be_token=$(token_in "$2") ;;
    --ca-file) be_ca=$2 ;;
    *) usage "$1 is not an option." ;;
  esac
  shift 2
done
shift
[ $# -gt 0 ] || usage "The command is missing."
if [ "$be_count" = 0 ] || [ -z "$be_job" ]; then usage "--target and --job are required."; fi

be_terms="$be_terms,\"job\":$(json_name "$be_job")"
be_urls=$(printf '%s' "${be_urls:-${BREAKEVEN_URL:-http://127.0.0.1:8484}}" | tr ',' ' ')
be_consequence="Running without a lease."
[ -z "$be_strict" ] || be_consequence="With --strict, the command is not run."

# A route is "direct:URL", or ":URL" through the proxy that the environment names.
be_obstacle='' be_routes='' be_last_route=''
set -f
for be_url in $be_urls; do
  if printf '%s\n' "$be_url" |
    grep -Eq '^https?://(localhost|127(\.[0-9]+){3}|\[::1\])(:[0-9]+)?(/|$)'; then
    be_routes="$be_routes direct:$be_url"
  elif [ "${be_url#https://}" = "$be_url" ]; then
    be_obstacle="The token would reach $be_url unencrypted. Use https://."
  else
    [ -z "${https_proxy-}${HTTPS_PROXY-}${all_proxy-}${ALL_PROXY-}" ] || be_routes="$be_routes :$be_url"
    be_routes="$be_routes direct:$be_url"
  fi
done
[ -n "$be_token$be_token_file" ] || be_obstacle="Set BREAKEVEN_TOKEN, or give --token-file."
command -v curl >/dev/null || be_obstacle="Install curl."
if [ -n "$be_obstacle" ]; then
  say "$be_obstacle $be_consequence"
  [ -z "$be_strict" ] || exit 1
  exec "$@"
fi

# The command must run in the background, or no trap would run until it ends. A shell makes such a
# command ignore INT and QUIT, and only GNU's env can undo that. One that came ignored stays so.
be_reset=''
for be_name in INT QUIT; do
  # shellcheck disable=SC2016
  if sh -c 'trap "exit 0" $0; kill -s $0 $$; exit 1' "$be_name" &&
    env --default-signal="$be_name" true; then
    be_reset="${be_reset:-env} --default-signal=$be_name"
  fi 2>/dev/null
done

be_id=$(od -An -N8 -tx1 /dev/urandom | tr -d ' \n') be_leases=$(seq "$be_count")
be_gates='' be_granted='' be_gone=''
trap 'on_signal 1 1' HUP
trap 'on_signal 2 2' INT
trap 'on_signal 4 3' QUIT
trap 'on_signal 8 10' USR1
trap 'on_signal 16 12' USR2
trap 'on_signal 32 14' ALRM
trap 'on_signal 64 15' TERM
trap 'be_lost=yes; wake' VTALRM

start_witness
for be_index in $be_leases; do
  eval "be_value=\$be_target$be_index"
  sleep 31 >/dev/null 2>&1 &
  be_gates="$be_gates $!"
  keep "$be_id-$be_index" "$be_value" $! &
  be_helpers="$be_helpers $!"
done
be_index=0
for be_gate in $be_gates; do
  be_index=$((be_index + 1))
  wait "$be_gate"
  if [ $? = 137 ]; then be_granted="$be_granted $be_index"; elif [ -n "$be_strict" ]; then finish 1; fi
done 2>/dev/null
be_gates=''

start() {
  # shellcheck disable=SC2016,SC2086
  exec $be_reset sh -c 'exec "$@"' breakeven "$@"
}

# A background command would get /dev/null as its input, so descriptor 9 carries the real one.
be_busy=yes
if (exec 9<&0) 2>/dev/null; then
  { start "$@" <&9 9<&- & } 9<&0
else
  start "$@" <&- &
fi
be_child=$! be_gone='' be_busy=''
exec 2>/dev/null
on_signal 0 0

# A status above 128 may be a trap's doing, so ask again. A shell that has already given the real
# one answers 127.
be_exit=127
while :; do
  be_woken=''
  wait "$be_child"
  be_waited=$?
  [ "$be_waited$be_gone" = 127yes ] || be_exit=$be_waited
  if [ "$be_waited" -le 128 ] || [ -z "$be_woken" ]; then break; fi
done
case ",$be_ok," in *",$be_exit,"*) finish "$be_exit" true ;; *) finish "$be_exit" false ;; esac
