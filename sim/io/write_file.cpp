#include "sim/io/write_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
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
  constexpr int kMostLinks = 40;
  std::error_code error;
  fs::path path = fs::absolute(file, error);
  // weakly_canonical stops at a link whose target is yet to be written.
  for (int links = 0; links < kMostLinks && fs::is_symlink(path, error); ++links)
    path = path.parent_path() / fs::read_symlink(path, error);
  path = fs::weakly_canonical(path, error);
  return error ? file : path;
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

/// A new, empty file beside `target`. One that will replace another is private until it takes that one's
/// mode.
fs::path createDraft(const fs::path& target, const fs::path& file) {
  constexpr size_t kLongestStem = 200;  // a name has 255 bytes at most
  const std::string stem = target.filename().string().substr(0, kLongestStem);
  const mode_t mode = access(target.c_str(), F_OK) == 0 ? 0600 : 0666;
  for (int number = gettid();; ++number) {
    fs::path path = target.parent_path() / fmt::format("{}.{}.part", stem, number);
    const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (descriptor < 0 && errno == EEXIST) continue;
    throwIfFailed(descriptor < 0 ? errno : close(descriptor), file);
    return path;
  }
}

/// Some file systems have neither owners nor modes, so a failure here is no error.
void takeOverPermissions(const fs::path& draft, const fs::path& target) {
  struct stat old{};
  if (stat(target.c_str(), &old) != 0) return;
  const bool sameGroup = chown(draft.c_str(), old.st_uid, old.st_gid) == 0 ||
                         chown(draft.c_str(), static_cast<uid_t>(-1), old.st_gid) == 0;
  // Another group gets no more than everyone had.
  const mode_t allowed = sameGroup ? 07777 : 0707 | (old.st_mode & S_IRWXO) << 3;
  chmod(draft.c_str(), old.st_mode & allowed);
}

void refuseReadOnly(const fs::path& file) {
  if (isReadOnly(file)) throw std::runtime_error("cannot write " + file.string() + ": it is read-only");
}

}  // namespace

Draft::Draft(const fs::path& file) : file_(file), target_(file), path_(file) {
  if (isStream(file)) return;
  refuseReadOnly(file);
  target_ = throughLinks(file);
  path_ = createDraft(target_, file);
}

Draft::~Draft() {
  if (path_ != target_) unlink(path_.c_str());
}

void Draft::write(std::string_view bytes) const { throwIfFailed(writeAll(path_, bytes), file_); }

void Draft::commit() const {
  if (path_ != target_) throwIfFailed(flushToDisk(path_), file_);
  commitAtOnce();
}

void Draft::commitAtOnce() const {
  if (path_ == target_) return;
  refuseReadOnly(file_);
  takeOverPermissions(path_, target_);
  if (rename(path_.c_str(), target_.c_str()) != 0) throwIfFailed(errno, file_);
}

void writeFile(const fs::path& file, std::string_view bytes) {
  const Draft draft(file);
  draft.write(bytes);
  draft.commit();
}

bool sameFile(const fs::path& a, const fs::path& b) {
  if (a.empty() || b.empty() || isStream(a)) return false;
  std::error_code ignored;
  return fs::equivalent(a, b, ignored) || throughLinks(a) == throughLinks(b);
}

bool isReadOnly(const fs::path& file) {
  struct stat status{};
  if (stat(file.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return false;
  return (status.st_mode & 0222) == 0 || access(file.c_str(), W_OK) != 0;
}

void checkWritable(const fs::path& file, const Paths& inputs) {
  std::error_code ignored;
  if (fs::is_directory(file, ignored)) throw InputError({file}, "this is a folder; name a file to write");
  for (const fs::path& input : inputs) {
    if (!fs::exists(input, ignored) || !sameFile(file, input)) continue;
    throw InputError({file}, fmt::format("this is {}; name another file to write",
                                         input == file ? "an input" : "the input " + input.string()));
  }
  if (isReadOnly(file)) throw InputError({file}, "this file is read-only; name another file to write");
  // With its slash, a file that stands where the folder should be is refused too.
  const fs::path place = isStream(file) ? file : throughLinks(file).parent_path() / "";
  if (access(place.c_str(), W_OK) == 0) return;
  throw InputError(
      {file}, fmt::format("cannot write in {}: {}", place.string(), std::generic_category().message(errno)));
}

}  // namespace kinegraph
