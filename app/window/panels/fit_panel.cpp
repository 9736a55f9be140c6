#include "app/window/panels/fit_panel.hpp"

#include <fmt/format.h>

#include <cmath>

namespace kinegraph {
namespace {

using ui::px;

std::string figure(double value) { return std::isnan(value) ? "" : fmt::format("{:.3g}", value); }

/// Begins a table of a name and two figures a row.
bool beginFigures(const char* title, const char* first, const char* second, float secondWidth) {
  if (!ImGui::BeginTable(title, 3)) return false;
  ImGui::TableSetupColumn(title, ImGuiTableColumnFlags_WidthStretch);
  ImGui::TableSetupColumn(first, ImGuiTableColumnFlags_WidthFixed, px(62));
  ImGui::TableSetupColumn(second, ImGuiTableColumnFlags_WidthFixed, px(secondWidth));
  for (const char* heading : {title, first, second}) {
    ImGui::TableNextColumn();
    ui::text(ui::fitted(heading, ImGui::GetContentRegionAvail().x), theme::kMuted);
  }
  return true;
}

void figureRow(const std::string& name, const std::string& first, const std::string& second, ImU32 color,
               const std::string& tip) {
  for (const std::string* cell : {&name, &first, &second}) {
    ImGui::TableNextColumn();
    ui::text(ui::fitted(*cell, ImGui::GetContentRegionAvail().x), cell == &second ? color : theme::kText);
    ui::tip(tip);
  }
}

void drawErrors(const FitProblem& problem, const FitErrors& first, const FitErrors& watched) {
  ui::heading("RMS error");
  ImGui::PushFont(nullptr, theme::kSmallSize);
  if (beginFigures("", "fitted", "held out", 62)) {
    for (size_t q = 0; q < problem.quantities.size(); ++q) {
      const Quantity& quantity = problem.quantities[q];
      figureRow(
          fmt::format("{} ({})", quantity.name, quantity.unit), figure(watched.fitted[q]),
          figure(watched.heldOut[q]),
          watched.heldOut[q] > 1.001 * first.heldOut[q] ? theme::kWarning : theme::kText,
          fmt::format("With the model's own values: {} on the fitted pieces, {:.4g} on the held-out ones",
                      figure(first.fitted[q]), first.heldOut[q]));
    }
    ImGui::EndTable();
  }
  ImGui::PopFont();
}

/// A table for each run of one field. Uncertainties are known for the last iteration only.
void drawValues(const FitProblem& problem, const std::vector<double>& values, const FitResult* result) {
  ui::heading("Values");
  ImGui::PushFont(nullptr, theme::kSmallSize);
  const std::vector<Unknown>& unknowns = problem.unknowns;
  for (size_t first = 0, end = 0; first < unknowns.size(); first = end) {
    while (end < unknowns.size() && unknowns[end].field == unknowns[first].field) ++end;
    const std::string field = unknowns[first].name.substr(0, unknowns[first].name.find(':'));
    ImGui::PushID(static_cast<int>(first));
    if (beginFigures(field.c_str(), "model", "fitted", 118)) {
      for (size_t k = first; k < end; ++k) {
        const Estimate* estimate = result == nullptr ? nullptr : &result->estimates[k];
        const bool open = estimate != nullptr && !estimate->determined,
                   bound = estimate != nullptr && estimate->atBound;
        figureRow(
            unknowns[k].name.substr(unknowns[k].name.find(':') + 1), figure(unknowns[k].own),
            fmt::format("{:.3g}", values[k]) +
                (estimate == nullptr ? "" : fmt::format(" ± {:.1g}", estimate->uncertainty)),
            open    ? theme::kMuted
            : bound ? theme::kWarning
                    : theme::kText,
            fmt::format("{} = {:.6g}{}{}", unknowns[k].name, values[k],
                        open ? ". The logs do not determine it" : "", bound ? ". It is at a bound" : ""));
      }
      ImGui::EndTable();
    }
    ImGui::PopID();
  }
  ImGui::PopFont();
  if (result != nullptr)
    ui::remark("Grey values are not determined by the logs, and amber ones are at a bound.");
}

}  // namespace

void FitPanel::draw(AppState& state) {
  const FitProblem& problem = *state.document.fit;
  if (std::exchange(documentNumber_, state.documentNumber()) != documentNumber_) options_ = problem.options;
  for (const RobotLog& log : problem.logs)
    ui::remark(std::filesystem::path(log.file).filename().string(), theme::kTarget);
  ui::remark(describePieces(problem) + ".");
  drawOptions(state);
  const SharedIteration& watched = state.moment.iteration;
  if (!watched) return;
  const std::vector<SharedIteration>& kept = state.document.history.kept();
  const FitResult* result = watched == kept.back() ? state.fitStatus.result.get() : nullptr;
  if (result != nullptr) {
    for (const std::string& doubt : doubtsAbout(problem, *result)) ui::remark(doubt, theme::kWarning);
  }
  drawErrors(problem, kept.front()->fit->errors, watched->fit->errors);
  drawValues(problem, watched->fit->values, result);
}

void FitPanel::drawOptions(AppState& state) {
  ui::heading("What to fit");
  ui::alignRight(ui::buttonWidth("Fit again"));
  if (const ui::Disabled none(options_.parts.empty());
      ui::button("Fit again", "Start from the model's own values, with these choices"))
    state.fitAgain(options_);
  std::vector<std::string> offered(kFieldNames.begin(), kFieldNames.end());
  offered.emplace_back("delay");
  for (const std::string& part : state.document.fit->options.parts) {
    if (std::ranges::count(offered, part) == 0) offered.push_back(part);
  }
  ImGui::PushFont(nullptr, theme::kSmallSize);
  float room = 0;
  for (const std::string& part : offered) {
    const float width = ui::buttonWidth(ui::plain(part)) + px(4);
    if (width <= room) ImGui::SameLine(0, px(4));
    room = ImGui::GetContentRegionAvail().x - width;
    const bool chosen = std::ranges::count(options_.parts, part) > 0;
    if (!ui::button(ui::plain(part), part == "delay" ? "How late the controls act" : "", chosen)) continue;
    std::erase(options_.parts, part);
    if (!chosen) options_.parts.push_back(part);
  }
  ImGui::PopFont();
  ui::field("Pieces");
  ui::number("Pieces", options_.pieceSeconds, options_.pieceSeconds == 0 ? "auto" : "%.3g s", 0, 1e4,
             "How long each piece is simulated from its own first state; 0 chooses it");
}

std::vector<Curve> fitLossCurves(const History& history) {
  std::vector<Curve> curves{{"fitted", theme::kAccent}, {"held out", theme::kPinned}};
  for (const SharedIteration& iteration : history.kept()) {
    const FitErrors& errors = iteration->fit->errors;
    for (const auto& [curve, loss] : {std::pair{&curves[0], errors.loss}, {&curves[1], errors.heldOutLoss}}) {
      if (std::isnan(loss)) continue;
      curve->x.push_back(iteration->index);
      curve->y.push_back(loss);
    }
  }
  return curves;
}

FitCurves fitCurves(const AppState& state, const Quantity& quantity) {
  constexpr size_t kMostCurves = 24, kMostPoints = 6000;
  const FitProblem& problem = *state.document.fit;
  const Model& model = problem.model;
  const Iteration& iteration = *state.moment.iteration;
  // With a body selected whose joints are among the columns, only those are shown.
  std::vector<int> columns;
  for (const Joint& joint : model.joints) {
    if (!state.selection || joint.body != state.selection->body) continue;
    std::ranges::copy_if(quantity.columns, std::back_inserter(columns), [&](int column) {
      return IndexRange{0, positionCount(joint.type)}.contains(column - joint.qposAddress) ||
             IndexRange{0, dofCount(joint.type)}.contains(column - model.nq - joint.dofAddress);
    });
  }
  if (columns.empty()) columns = quantity.columns;
  columns.resize(std::min(columns.size(), kMostCurves));

  const auto simulated = [&](size_t row, int column) {
    if (column < model.nq) return iteration.qpos[row * model.nq + column];
    if (column < model.nq + model.nv) return iteration.qvel[row * model.nv + column - model.nq];
    return iteration.fit->sensordata[row * model.sensorDataSize() + column - model.nq - model.nv];
  };
  const Rows& measured = problem.pieces.measured;
  const int stride =
      static_cast<int>(measured.count() * std::max<size_t>(columns.size(), 4) / kMostPoints) + 1;
  const std::vector<std::string> headings = measuredHeadings(model);
  FitCurves curves;
  for (const int column : columns) {
    const ImU32 color = theme::series(static_cast<int>(curves.logged.size()));
    Curve &logged = curves.logged.emplace_back(Curve{"", theme::faded(color, 0.3F)}),
          &own = curves.simulated.emplace_back(Curve{headings[column], color});
    for (int row = 0; row < measured.count(); row += stride) {
      // Both curves take the same instants, so that a fast motion looks the same in both.
      int at = row;
      while (at + 1 < std::min(row + stride, measured.count()) && std::isnan(measured[at][column])) ++at;
      own.x.push_back(at * model.options.timestep);
      own.y.push_back(simulated(at, column));
      if (std::isnan(measured[at][column])) continue;
      logged.x.push_back(own.x.back());
      logged.y.push_back(measured[at][column]);
    }
  }
  return curves;
}

}  // namespace kinegraph
