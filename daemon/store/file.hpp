#pragma once

#include <cstdint>
#include <filesystem>
#include <utility>

#include "daemon/store/location.hpp"

namespace breakeven::store {

// Keeps other daemons off a SQLite store, for as long as it lives or its process does.
class FileLock {
 public:
  explicit FileLock(const Location& location);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

  // The lock file remembers that there was a store, so an emptied one is not taken for a new one.
  [[nodiscard]] bool saw_store() const;
  void remember_store(bool exists) const;

 private:
  int descriptor_;
};

// Changes when the file is written, or when it or its write-ahead log is replaced or removed.
struct FileStamp {
  std::uint64_t inode = 0;
  std::uint64_t log_inode = 0;
  std::int64_t size = 0;
  std::pair<std::int64_t, std::int64_t> modified;
  bool operator==(const FileStamp&) const = default;
};
FileStamp stamp_of(const std::filesystem::path& file);

// Makes an empty file that only its owner can read, unless there is one.
void create_private(const std::filesystem::path& file);

}  // namespace breakeven::store
