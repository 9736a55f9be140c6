#pragma once

#include <future>

#include "app/state/document.hpp"
#include "render/renderer.hpp"

namespace kinegraph {

/// The bundled tasks as cards with pictures. They are loaded, off this thread, when it is first drawn.
class Gallery {
 public:
  /// Fills ImGui's current window. Returns the name of a task that was clicked.
  std::optional<std::string> draw();
  /// Whether pictures are still to come.
  bool busy() const { return loading_.valid() || portraits_ < cards_.size(); }

 private:
  struct Card {
    std::string name, title;
    std::optional<Document> document;  // until its picture is made
    std::optional<GlTexture> picture;
  };

  static std::vector<Card> loadCards();
  void paintNextPortrait();

  std::future<std::vector<Card>> loading_;
  std::vector<Card> cards_;
  std::size_t portraits_ = 0;
  std::optional<Renderer> renderer_;
};

}  // namespace kinegraph
