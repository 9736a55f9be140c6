#include "app/window/capture/frame_folder.hpp"

#include <fmt/format.h>
#include <fnmatch.h>

#include "sim/base/error.hpp"
#include "sim/io/text_file.hpp"

namespace kinegraph {
namespace {

namespace fs = std::filesystem;

constexpr const char* kFrameList = ".kinegraph-frames";

std::string frameName(size_t frame) { return fmt::format("{:05}.png", frame); }

/// With the hash of its bytes, so that a frame that the user has edited is no longer ours.
std::string lineInList(const fs::path& frame) {
  return fmt::format("{} {:016x}\n", frame.filename().string(),
                     std::hash<std::string>{}(readBinaryFile(frame, kLargestTextFile)));
}

Paths numberedPictures(const fs::path& folder) {
  Paths pictures;
  std::error_code missing;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, missing)) {
    if (FrameFolder::isFrameName(entry.path())) pictures.push_back(entry.path());
  }
  return pictures;
}

}  // namespace

FrameFolder::FrameFolder(fs::path folder) : folder_(std::move(folder)) {
  check(folder_);
  created_ = fs::create_directory(folder_);
}

FrameFolder::~FrameFolder() {
  frames_.clear();
  if (std::error_code notEmpty; created_) fs::remove(folder_, notEmpty);
}

bool FrameFolder::isFrameName(const fs::path& file) {
  return fnmatch("[0-9][0-9][0-9][0-9]+([0-9]).png", file.filename().c_str(), FNM_EXTMATCH) == 0;
}

void FrameFolder::check(const fs::path& folder, const Paths& inputs) {
  if (!fs::exists(folder)) return checkWritable(folder);
  if (!fs::is_directory(folder))
    throw InputError({folder}, "the frames need a folder of this name; give the video another");
  const fs::path list = folder / kFrameList;
  checkWritable(list);
  const std::string ours = fs::exists(list) ? readBinaryFile(list, kLargestTextFile) : "";
  for (const fs::path& picture : numberedPictures(folder)) {
    checkWritable(picture, inputs);
    if (fs::is_regular_file(fs::symlink_status(picture)) &&
        ours.find(lineInList(picture)) != std::string::npos)
      continue;
    throw InputError({folder},
                     fmt::format("{} in this folder is not a frame of ours; give the video another name",
                                 picture.filename().string()));
  }
}

void FrameFolder::add(const Image& frame) {
  savePng(frame, frames_.emplace_back(folder_ / frameName(frames_.size())).path());
}

std::string FrameFolder::commit() {
  check(folder_);
  Paths stale = numberedPictures(folder_);
  std::string list;
  size_t count = 0;
  for (const Draft& draft : frames_) {
    const fs::path frame = folder_ / frameName(count++);
    draft.commitAtOnce();  // savePng has waited for the disk
    list += lineInList(frame);
    std::erase(stale, frame);
  }
  // The end of a longer film would play on after this one.
  for (const fs::path& frame : stale) fs::remove(frame);
  writeFile(folder_ / kFrameList, list);
  return fmt::format("Saved {} numbered frames in {}", count, folder_.string());
}

}  // namespace kinegraph
