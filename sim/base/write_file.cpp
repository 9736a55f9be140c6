#include "sim/base/write_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "sim/base/error.hpp"

namespace kinegraph {
namespace {

namespace fs = std::filesystem;

/// A pipe or a device, which renaming would destroy.
bool isStream(const fs::path& file) {
  std::error_code ignored;
  return fs::is_other(fs::status(file, ignored));
}

fs::path throughLinks(const fs::path& file) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(file, error), error);
  return error ? file : resolved;
}

/// 0, or the error's number.
int writeAll(const fs::path& file, std::string_view bytes) {
  const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor < 0) return errno;
  int error = 0;
  while (!bytes.empty() && error == 0) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) bytes.remove_prefix(written);
    if (written < 0 && errno != EINTR) error = errno;
  }
  if (close(descriptor) != 0 && error == 0) error = errno;
  return error;
}

/// 0, or the error's number.
int flushToDisk(const fs::path& file) {
  const int descriptor = open(file.c_str(), O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) return errno;
  const int error = fsync(descriptor) == 0 ? 0 : errno;
  close(descriptor);
  return error;
}

void throwIfFailed(int error, const fs::path& file) {
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot write " + file.string());
}

}  // namespace

Draft::Draft(const fs::path& file) : file_(file), target_(file), path_(file) {
  if (isStream(file)) return;
  target_ = throughLinks(file);
  path_ = fmt::format("{}.{}.part", target_.string(), gettid());
}

Draft::~Draft() {
  if (path_ != target_) unlink(path_.c_str());
}

void Draft::commit() const {
  if (path_ == target_) return;
  throwIfFailed(flushToDisk(path_), file_);
  if (rename(path_.c_str(), target_.c_str()) != 0) throwIfFailed(errno, file_);
}

void writeFile(const fs::path& file, std::string_view bytes) {
  const Draft draft(file);
  throwIfFailed(writeAll(draft.path(), bytes), file);
  draft.commit();
}

void checkWritable(const fs::path& file) {
  std::error_code ignored;
  if (fs::is_directory(file, ignored)) throw InputError({file}, "this is a folder; name a file to write");
  const fs::path place = isStream(file) ? file : throughLinks(file).parent_path();
  if (access(place.c_str(), W_OK) == 0) return;
  throw InputError(
      {file}, fmt::format("cannot write in {}: {}", place.string(), std::generic_category().message(errno)));
}

}  // namespace kinegraph
