#include "daemon/store/file.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>
#include <tuple>

#include "core/time.hpp"

namespace breakeven::store {

FileLock::FileLock(const Location& location) {
  std::error_code error;
  std::filesystem::create_directories(location.file.parent_path(), error);
  const auto path = std::filesystem::weakly_canonical(location.file, error).string() + ".lock";
  descriptor_ = error ? -1 : ::open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC | O_NOFOLLOW, 0600);
  if (descriptor_ < 0) {
    throw Error("cannot open the store " + location.name() + ": " +
                    (error ? error.message() : std::generic_category().message(errno)) +
                    "; run as its owner, or set daemon.store to a path that this user can write",
                Error::Kind::forbidden);
  }
  // A restore by root must not leave a lock file that the daemon cannot open.
  if (struct stat store{}; ::geteuid() == 0 && ::stat(location.file.c_str(), &store) == 0) {
    std::ignore = ::fchown(descriptor_, store.st_uid, store.st_gid);
  }
  // A daemon that was killed a moment ago may still be exiting.
  for (int tries = 0; ::flock(descriptor_, LOCK_EX | LOCK_NB) != 0; ++tries) {
    if (tries == 50) {
      ::close(descriptor_);
      throw Error("another breakeven is using the store " + location.name() +
                      "; stop it first, or use PostgreSQL to run several",
                  Error::Kind::in_use);
    }
    std::this_thread::sleep_for(10ms);
  }
}

FileLock::~FileLock() { ::close(descriptor_); }

bool FileLock::saw_store() const { return ::lseek(descriptor_, 0, SEEK_END) > 0; }

// The flag is the file's length, which can be set even on a full disk.
void FileLock::remember_store(bool exists) const {
  std::ignore = ::ftruncate(descriptor_, exists ? 1 : 0);
}

FileStamp stamp_of(const std::filesystem::path& file) {
  struct stat status{};
  if (::stat(file.c_str(), &status) != 0) return {};
  struct stat log{};
  ::stat((file.string() + "-wal").c_str(), &log);
  return {
      status.st_ino, log.st_ino, status.st_size, {status.st_mtim.tv_sec, status.st_mtim.tv_nsec}};
}

void create_private(const std::filesystem::path& file) {
  const int descriptor = ::open(file.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor >= 0) ::close(descriptor);
}

}  // namespace breakeven::store
