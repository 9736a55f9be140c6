#pragma once

#include <filesystem>
#include <functional>

#include "app/state/app_state.hpp"
#include "app/window/panels/gallery.hpp"
#include "sim/base/extension.hpp"

namespace kinegraph {

/// Chooses a file to open, beside the gallery, or a name to save under.
class FileDialog {
 public:
  using Chosen = std::function<void(const std::string& file)>;
  /// Throws InputError for a name that will not do.
  using Check = std::function<void(const std::string& file)>;

  void askToOpen(Chosen chosen);
  /// A table, to fit the model to.
  void askForLog(Chosen chosen);
  /// A saved run, a clip or a table, for a policy to track.
  void askForMotion(Chosen chosen);
  /// A name that ends in none of the extensions, such as "trot-1.5", gets the first.
  void askToSave(std::string title, const std::string& stem, const Extensions& extensions, Check check,
                 Chosen chosen);

  void draw(const Settings& settings);
  bool isOpen() const { return static_cast<bool>(chosen_); }
  bool animating() const { return isOpen() && hasGallery() && gallery_.busy(); }

 private:
  struct Entry {
    bool isFile;
    std::string name;

    auto operator<=>(const Entry&) const = default;
  };

  enum class Purpose { Open, OpenLog, OpenMotion, Save };

  bool saving() const { return purpose_ == Purpose::Save; }
  bool hasGallery() const { return purpose_ == Purpose::Open; }
  /// Whether the list shows that file.
  bool offers(const std::filesystem::path& file) const;
  void begin(Purpose purpose, std::string title, std::string typed, Extensions extensions, Chosen chosen);
  void enter(const std::filesystem::path& folder);
  void drawShortcuts(const Settings& settings);
  void drawFolder();
  void drawFooter();
  /// Enters a folder, chooses a file, or says what is wrong.
  void submit(const std::string& name);
  void submitToSave(const std::filesystem::path& file);
  void choose(const std::string& file);

  Purpose purpose_ = Purpose::Open;
  Chosen chosen_;
  Check check_;
  std::string title_, typed_, trouble_;
  Extensions extensions_;  // none when opening
  std::filesystem::path folder_, toReplace_;
  std::vector<Entry> entries_;
  std::vector<std::filesystem::path> autosaves_;
  bool appearing_ = false, refocus_ = false;
  Gallery gallery_;
};

}  // namespace kinegraph
