#include "app/window/panels/gallery.hpp"

#include "app/window/widgets/widgets.hpp"
#include "sim/task/bundled.hpp"

namespace kinegraph {
namespace {

using ui::px;

constexpr glm::ivec2 kPictureSize{400, 240};
constexpr int kColumns = 3;

}  // namespace

std::vector<Gallery::Card> Gallery::loadCards() {
  std::vector<Card> cards;
  for (const std::string& name : bundledTaskNames()) {
    Card& card = cards.emplace_back(Card{name});
    try {
      card.document = loadDocument(bundledTaskPath(name), {});
      card.title = card.document->title();
    } catch (const std::exception& error) {
      card.title = error.what();
    }
  }
  return cards;
}

std::optional<std::string> Gallery::draw() {
  if (cards_.empty() && !loading_.valid()) loading_ = std::async(std::launch::async, loadCards);
  if (loading_.valid() && loading_.wait_for(std::chrono::seconds(0)) == std::future_status::ready)
    cards_ = loading_.get();
  if (portraits_ < cards_.size()) paintNextPortrait();

  std::optional<std::string> chosen;
  const float gap = px(10),
              width = std::floor((ImGui::GetContentRegionAvail().x - (kColumns - 1) * gap) / kColumns);
  const float height = std::round(width * kPictureSize.y / kPictureSize.x);
  ImDrawList& list = *ImGui::GetWindowDrawList();
  ImGui::PushFont(nullptr, theme::kSmallSize);
  for (size_t i = 0; i < cards_.size(); ++i) {
    const Card& card = cards_[i];
    if (i % kColumns != 0) ImGui::SameLine(0, gap);
    const ImVec2 low = ImGui::GetCursorScreenPos(), high{low.x + width, low.y + height};
    if (ImGui::InvisibleButton(card.name.c_str(), {width, height + px(38)})) chosen = card.name;
    ui::landmark("task " + card.name);
    list.AddRectFilled(low, high, theme::kControl, px(6));
    if (card.picture)
      list.AddImageRounded(ImTextureID{*card.picture}, low, high, {0, 1}, {1, 0}, IM_COL32_WHITE, px(6));
    if (ImGui::IsItemHovered()) list.AddRect(low, high, theme::kAccent, px(6), 0, px(2));
    list.AddText(nullptr, 0, {low.x + px(2), high.y + px(5)}, theme::kText, card.title.c_str(), nullptr,
                 width - px(4));
    ui::tip("From a terminal: kinegraph " + card.name);
  }
  ImGui::PopFont();
  return chosen;
}

void Gallery::paintNextPortrait() {
  Card& card = cards_[portraits_++];
  const std::optional<Document> document = std::exchange(card.document, std::nullopt);
  if (!document) return;
  const std::vector<double>& start = document->task()->start.qpos;
  const std::vector<float> qpos(start.begin(), start.end());
  const Ball ball = document->scene->bounds(qpos);
  OrbitCamera camera{.focus = ball.centre};
  camera.fit(1.1F * ball.radius);

  if (!renderer_) renderer_.emplace();
  renderer_->setScene(document->scene);
  renderer_->draw({.view = camera.view(1.0F * kPictureSize.x / kPictureSize.y),
                   .size = kPictureSize,
                   .qpos = qpos,
                   .interop = false,
                   .quality = Quality::Medium});
  card.picture = renderer_->takePicture();
  if (portraits_ == cards_.size()) renderer_.reset();
}

}  // namespace kinegraph
