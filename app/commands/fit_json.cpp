#include "app/commands/fit_json.hpp"

#include <nlohmann/json.hpp>

namespace kinegraph {

std::string fitJson(const FitProblem& problem, const FitResult& result) {
  using Json = nlohmann::json;
  Json json{{"iterations", result.iterations},
            {"converged", result.converged},
            {"pieces", problem.pieces.list.size()},
            {"held_out_pieces", std::ranges::count(problem.pieces.list, true, &Piece::heldOut)},
            {"gaps", problem.pieces.gaps},
            {"doubts", doubtsAbout(problem, result)}};
  for (size_t k = 0; k < problem.unknowns.size(); ++k) {
    const Estimate& estimate = result.estimates[k];
    json["parameters"].push_back({{"name", problem.unknowns[k].name},
                                  {"before", problem.unknowns[k].own},
                                  {"value", result.values[k]},
                                  {"uncertainty", estimate.uncertainty},
                                  {"determined", estimate.determined},
                                  {"at_bound", estimate.atBound}});
  }
  for (size_t q = 0; q < problem.quantities.size(); ++q) {
    json["errors"].push_back({{"name", problem.quantities[q].name},
                              {"unit", problem.quantities[q].unit},
                              {"fitted_before", result.before.fitted[q]},
                              {"fitted_after", result.after.fitted[q]},
                              {"held_out_before", result.before.heldOut[q]},
                              {"held_out_after", result.after.heldOut[q]}});
  }
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

}  // namespace kinegraph
