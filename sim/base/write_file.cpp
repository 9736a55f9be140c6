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
int writeAll(const fs::path& file, std::string_view bytes, bool toDisk) {
  const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
  if (descriptor < 0) return errno;
  int error = 0;
  while (!bytes.empty() && error == 0) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written >= 0) bytes.remove_prefix(written);
    if (written < 0 && errno != EINTR) error = errno;
  }
  if (error == 0 && toDisk && fsync(descriptor) != 0) error = errno;
  if (close(descriptor) != 0 && error == 0) error = errno;
  return error;
}

}  // namespace

void writeFile(const fs::path& file, std::string_view bytes) {
  int error = 0;
  if (isStream(file)) {
    error = writeAll(file, bytes, false);
  } else {
    const fs::path target = throughLinks(file), draft = fmt::format("{}.{}.part", target.string(), gettid());
    error = writeAll(draft, bytes, true);
    if (error == 0 && rename(draft.c_str(), target.c_str()) != 0) error = errno;
    if (error != 0) unlink(draft.c_str());
  }
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot write " + file.string());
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
