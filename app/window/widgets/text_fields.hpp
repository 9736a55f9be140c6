// Fields whose text may be refused. A refused text stays in its field, with the cause beneath it.
#pragma once

#include <functional>

#include "app/window/widgets/widgets.hpp"

namespace kinegraph::ui {

class TextFields {
 public:
  /// Takes the text once the user has finished, or throws InputError.
  using Accept = std::function<void(const std::string&)>;

  /// Each fills the rest of the line, shows `held`, and returns whether another text was accepted.
  bool line(const std::string& name, const std::string& held, const char* hint, const std::string& tipText,
            const Accept& accept);
  /// As high as its wrapped text.
  bool formula(const std::string& name, const std::string& held, const std::string& tipText,
               const Accept& accept);

 private:
  std::string shown(ImGuiID id, const std::string& held);
  /// After the field. `typed` is null unless it has just been edited.
  bool conclude(ImGuiID id, const std::string& held, const std::string* typed, const Accept& accept);

  struct {
    ImGuiID id = 0;
    std::string held, text, mistake;
  } draft_;  // of the field that was edited last
};

}  // namespace kinegraph::ui
