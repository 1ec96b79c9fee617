#!/bin/sh
# `breakeven exec` for a container that has only sh and curl (7.55 or later):
#
#   breakeven-exec.sh --target NAME --job NAME [options] -- COMMAND...
#
# Options: --variant, --expected, --deadline, --size, --tasks, --ttl, --ok-exit, --strict, --quiet,
# --url, --token-file and --ca-file, as `breakeven exec --help` describes them. It also reads
# BREAKEVEN_URL, BREAKEVEN_TOKEN and BREAKEVEN_CA_FILE.

# Functions run from traps, which shellcheck cannot see.
# shellcheck disable=SC2317

# The command inherits this shell's exported variables, so each name here starts with be_.
be_token=${BREAKEVEN_TOKEN-} be_ca=${BREAKEVEN_CA_FILE-}
unset BREAKEVEN_TOKEN
be_urls='' be_terms='' be_job='' be_ok=0 be_strict='' be_quiet='' be_count=0
be_keepers='' be_child='' be_succeeded=false

say() { printf 'breakeven: %s\n' "$*" >&2; }

usage() {
  say "$1 Usage: $0 --target NAME --job NAME [options] -- COMMAND..."
  exit 2
}

json_string() {
  printf '%s\n' "$1" | tr '\001-\010\013-\037' '[ *]' |
    sed -e 's/[\\"]/\\&/g' -e "s/$(printf '\t')/\\\\t/g" -e '$!s/$/\\n/' -e '1s/^/"/' -e '$s/$/"/' |
    tr -d '\n'
}

# field NAME FILE: the text or the whole number that a reply gives for NAME.
field() {
  sed -n -E -e "s/.*\"$1\": ?\"(([^\"\\\\]|\\\\.)*)\".*/\\1/p" -e "s/.*\"$1\": ?([0-9]+).*/\\1/p" "$2" |
    sed 's/\\\(["\\]\)/\1/g'
}

# call LEASE SECONDS METHOD PATH [BODY]: tries each host within SECONDS in all, and sets be_status.
# The reply goes to LEASE.reply. The token goes through stdin, where ps cannot show it.
call() {
  be_status=000 be_deadline=$(($(date +%s) + $2))
  for be_url in $be_urls; do
    be_left=$((be_deadline - $(date +%s)))
    [ "$be_left" -gt 0 ] || break
    : >"$1.reply"
    curl -q --silent --globoff --header @- --connect-timeout 3 --max-time "$be_left" \
      --noproxy 'localhost,127.0.0.1,::1' --output "$1.reply" --write-out '%{http_code}' \
      ${be_ca:+--cacert "$be_ca"} --header 'Content-Type: application/json' --request "$3" \
      ${5:+--data-binary "$5"} --url "${be_url%/}$4" >"$1.status" <<EOF &
Authorization: Bearer $be_token
EOF
    be_pending=$!
    wait "$be_pending"
    be_status=$(cat "$1.status")
    case $be_status in 2?? | 40? | 41? | 422) break ;; esac
  done
}

problem() {
  be_detail=$(field detail "$1.reply")
  printf '%s.' "${be_detail:-No usable answer from $be_urls}" | sed 's/\.\.$/./'
}

# keep LEASE ID TARGET: takes a lease, tells LEASE.answer, and renews it while this script lives.
keep() {
  be_pending=''
  trap 'kill $be_pending 2>/dev/null; exit' TERM
  call "$1" 30 POST /v1/leases "{\"id\":\"$2\",\"target\":$(json_string "$3")$be_terms}"
  be_ttl=$(field ttl_seconds "$1.reply")
  if [ "$be_status" != 200 ] || [ -z "$be_ttl" ]; then
    say "$3: $(problem "$1") $be_consequence"
    : >"$1.answer"
    return
  fi
  [ -n "$be_quiet" ] || say "$3: $(field sentence "$1.reply")"
  : >"$1.granted"
  : >"$1.answer"
  while :; do
    sleep $((be_ttl < 3 ? 1 : be_ttl / 3)) &
    be_pending=$!
    wait "$be_pending"
    kill -0 $$ 2>/dev/null || return
    call "$1" 10 PUT "/v1/leases/$2"
    [ "$be_status" = 200 ] || say "$3: $(problem "$1") The lease was not renewed; the job goes on."
    case $be_status in 40?) return ;; esac
  done
}

release_all() {
  # shellcheck disable=SC2086
  kill $be_keepers 2>/dev/null
  for be_index in $be_leases; do
    call "$be_folder/release$be_index" 5 DELETE \
      "/v1/leases/$be_id-$be_index?succeeded=$be_succeeded" &
  done
  wait
  rm -rf "$be_folder"
}

# A background command ignores INT and QUIT, so those reach it as TERM.
on_signal() {
  [ -n "$be_child" ] || exit $((128 + $2))
  be_interrupted=yes
  kill -s "$1" "$be_child" 2>/dev/null
}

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
    --variant | --expected | --deadline | --size | --ttl)
      be_terms="$be_terms,\"${1#--}\":$(json_string "$2")"
      ;;
    --tasks)
      case $2 in '' | *[!0-9]*) usage "--tasks takes a whole number." ;; esac
      be_terms="$be_terms,\"tasks\":$2"
      ;;
    --ok-exit) be_ok="$be_ok,$2" ;;
    --url) be_urls="$be_urls $2" ;;
    --token-file) be_token=$(head -n 1 <"$2" | tr -d ' \r') ;;
    --ca-file) be_ca=$2 ;;
    *) usage "$1 is not an option." ;;
  esac
  shift 2
done
shift
[ $# -gt 0 ] || usage "The command is missing."
if [ "$be_count" = 0 ] || [ -z "$be_job" ]; then usage "--target and --job are required."; fi

be_terms="$be_terms,\"job\":$(json_string "$be_job")"
be_urls=$(printf '%s' "${be_urls:-${BREAKEVEN_URL:-http://127.0.0.1:8484}}" | tr ',' ' ')
be_consequence="Running without a lease."
[ -z "$be_strict" ] || be_consequence="With --strict, the command is not run."

be_obstacle=''
set -f
for be_url in $be_urls; do
  printf '%s\n' "$be_url" |
    grep -Eq '^(https://|http://(localhost|127(\.[0-9]+){3}|\[::1\])(:[0-9]+)?(/|$))' ||
    be_obstacle="The token would reach $be_url unencrypted. Use https://."
done
[ -n "$be_token" ] || be_obstacle="Set BREAKEVEN_TOKEN, or give --token-file."
command -v curl >/dev/null || be_obstacle="Install curl."
[ -n "$be_obstacle" ] || be_folder=$(mktemp -d) || be_obstacle="Set TMPDIR to a writable folder."
if [ -n "$be_obstacle" ]; then
  say "$be_obstacle $be_consequence"
  [ -z "$be_strict" ] || exit 1
  exec "$@"
fi

be_id=$(od -An -N8 -tx1 /dev/urandom | tr -d ' \n') be_leases=$(seq "$be_count")
trap release_all EXIT
trap 'on_signal HUP 1' HUP
trap 'on_signal TERM 2' INT
trap 'on_signal TERM 3' QUIT
trap 'on_signal USR1 10' USR1
trap 'on_signal USR2 12' USR2
trap 'on_signal TERM 15' TERM

for be_index in $be_leases; do
  eval "be_value=\$be_target$be_index"
  keep "$be_folder/$be_index" "$be_id-$be_index" "$be_value" >/dev/null &
  be_keepers="$be_keepers $!"
done
be_give_up=$(($(date +%s) + 31))
for be_index in $be_leases; do
  until [ -e "$be_folder/$be_index.answer" ] || [ "$(date +%s)" -gt "$be_give_up" ]; do
    sleep 0.05 2>/dev/null || sleep 1
  done
  [ -z "$be_strict" ] || [ -e "$be_folder/$be_index.granted" ] || exit 1
done

# In the background, so that traps run at once; descriptor 9 keeps its standard input.
{ "$@" <&9 9<&- & } 9<&0
be_child=$! be_interrupted=yes
while [ -n "$be_interrupted" ]; do
  be_interrupted=''
  wait "$be_child"
  be_exit=$?
done
case ",$be_ok," in *",$be_exit,"*) be_succeeded=true ;; esac
exit "$be_exit"
