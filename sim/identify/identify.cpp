// The fit minimises, over the unknowns and every piece's first state,
//     the sum over quantities of  squares / noise^2,   plus the priors.
// Each quantity's noise is its present root mean square, which makes the fit one of greatest likelihood.
#include "sim/identify/identify.hpp"

#include <fmt/format.h>

#include <cmath>

#include "sim/identify/gauss_newton.hpp"
#include "sim/kinematics/tangent.hpp"

namespace kinegraph {
namespace {

struct Point {
  Vector values;
  std::vector<State> starts;
  Rows squares;  // as Residuals::compare gives them
};

class Fitter {
 public:
  Fitter(const FitProblem& problem, const Execution& execution, const FitHooks& hooks)
      : problem_(problem),
        hooks_(hooks),
        pieces_(problem.pieces.list),
        unknowns_(problem.unknowns),
        packed_(packModel<double>(problem.model, Contacts::Off)),
        m_(packed_.view),
        device_(openDevice(execution.device, execution.threads)),
        batch_(*device_, execution.pipeline, problem.model, problem.logs, problem.pieces, unknowns_),
        residuals_(problem.model, problem.pieces) {
    device_->stopCheck = hooks.stops;
  }

  FitResult run() {
    start();
    FitResult result{.before = errors()};
    bool going = publish(result);
    try {
      moveWithinBounds();
      for (int calm = 0; going && !result.converged && result.iterations < problem_.options.iterations;) {
        const double gain = iterate(true);
        calm = gain == 0 ? 2 : gain < 1e-4 ? calm + 1 : 0;
        result.converged = calm >= 2;
        if (result.converged && roundDelay()) result.converged = false;
        if (gain == 0 && result.converged) break;
        ++result.iterations;
        going = publish(result);
      }
      if (roundDelay()) {
        ++result.iterations;
        publish(result);
      }
    } catch (
        const Stopped&) {  // NOLINT(bugprone-empty-catch): the result is that of the last whole iteration
    }
    estimate(result);
    return result;
  }

 private:
  void evaluate(Point& point) {
    batch_.simulate(point.values, point.starts);
    point.squares = residuals_.compare(batch_);
  }

  /// With the model's own values, the first states as good as they can be.
  void start() {
    for (const Unknown& unknown : unknowns_) at_.values.push_back(unknown.own);
    for (const Piece& piece : pieces_) at_.starts.push_back(piece.guess);
    evaluate(at_);
    // What the logs do not show is taken from the end of the piece before.
    const bool hidden =
        std::ranges::any_of(pieces_, [](const Piece& it) { return std::ranges::count(it.known, false) > 0; });
    for (size_t sweep = 1; hidden && sweep < std::min<size_t>(pieces_.size(), 12); ++sweep) {
      for (int i = 1; i < std::ssize(pieces_); ++i) {
        if (pieces_[i].continues && !batch_.diverged(i - 1))
          takeHidden(batch_.states()(pieces_[i - 1].steps, i - 1), i);
      }
      evaluate(at_);
    }
    guesses_ = at_.starts;
    for (int i = 0; i < std::ssize(pieces_); ++i) {
      if (isFinite(at_.squares[i][0])) continue;
      throw RunError(
          fmt::format("the model diverges on the piece of {} that begins at {:.6g} s; check the log's "
                      "units, or take a shorter timestep",
                      problem_.logs[pieces_[i].log].file, pieces_[i].begin),
          {});
    }
    for (int round = 0; round < 4 && iterate(false) > 0.02;) ++round;
  }

  void takeHidden(const double* state, int piece) {
    State& start = at_.starts[piece];
    const std::vector<bool>& known = pieces_[piece].known;
    for (int i = 0; i < m_.nv; ++i) {
      const int address = m_.dofs[i].qposAddress;
      if (!known[i])
        std::copy_n(state + address, m_.dofs[i].kind == DofKind::Turn ? 4 : 1, &start.qpos[address]);
      if (!known[m_.nv + i]) start.qvel[i] = state[m_.nq + i];
    }
    std::copy_n(state + m_.nq + m_.nv, m_.na, start.act.begin());
  }

  void moveWithinBounds() {
    const Vector before = at_.values;
    for (size_t k = 0; k < unknowns_.size(); ++k)
      at_.values[k] = std::clamp(before[k], unknowns_[k].low, unknowns_[k].high);
    if (at_.values != before) evaluate(at_);
  }

  /// MuJoCo has no delay between none and one step. Returns whether it had to fix it at either.
  bool roundDelay() {
    const int k = delayAmong(unknowns_);
    if (k == kNone || at_.values[k] == 0 || at_.values[k] >= m_.timestep) return false;
    unknowns_[k].low = unknowns_[k].high = m_.timestep * std::round(at_.values[k] / m_.timestep);
    moveWithinBounds();
    return true;
  }

  /// Wide, since it only has to hold what the logs leave open.
  StatePrior statePrior(int piece, const State& start) const {
    const State& guess = guesses_[piece];
    StatePrior prior;
    for (int i = 0; i < 2 * m_.nv + m_.na; ++i) {
      const int j = i < 2 * m_.nv ? i % m_.nv : i - 2 * m_.nv;
      const double spread = i < m_.nv ? 0.3 : i < 2 * m_.nv ? 2 : std::max(1.0, std::abs(guess.act[j]));
      prior.offsets.push_back(i < m_.nv ? positionDifference(m_, j, guess.qpos.data(), start.qpos.data())
                              : i < 2 * m_.nv ? start.qvel[j] - guess.qvel[j]
                                              : start.act[j] - guess.act[j]);
      prior.weights.push_back(dispersion_ / square(spread));
    }
    return prior;
  }

  State moved(const State& start, const Vector& step) const {
    State next = start;
    for (int i = 0; i < m_.nv; ++i) {
      movePosition(m_, i, start.qpos.data(), [&](int dof) { return step[dof]; }, next.qpos.data());
      next.qvel[i] += step[m_.nv + i];
    }
    for (int i = 0; i < m_.na; ++i) next.act[i] += step[2 * m_.nv + i];
    return next;
  }

  double costOf(const Point& point, int piece) const {
    const StatePrior prior = statePrior(piece, point.starts[piece]);
    double cost = 0;
    for (size_t i = 0; i < prior.weights.size(); ++i) cost += prior.weights[i] * square(prior.offsets[i]);
    for (size_t q = 0; q < weights_.size(); ++q) cost += weights_[q] * point.squares[piece][q];
    return cost;
  }

  double costOf(const Point& point) const {
    double cost = 0;
    for (size_t k = 0; k < unknowns_.size(); ++k)
      cost += dispersion_ * square((point.values[k] - unknowns_[k].own) / unknowns_[k].spread);
    for (int i = 0; i < std::ssize(pieces_); ++i) {
      // Nothing is learnt from a piece that is held out, but it must stay finite.
      cost += pieces_[i].heldOut ? 0 * costOf(point, i) : costOf(point, i);
    }
    return cost;
  }

  FitErrors errors() const {
    FitErrors errors;
    for (const bool heldOut : {false, true}) {
      double logarithm = 0, total = 0;
      for (int q = 0; q < at_.squares.width; ++q) {
        double squares = 0, count = 0;
        for (int i = 0; i < std::ssize(pieces_); ++i) {
          if (pieces_[i].heldOut != heldOut) continue;
          squares += at_.squares[i][q];
          count += residuals_.counts()[i][q];
        }
        const double error = count > 0 ? std::sqrt(squares / count) : kNotANumber<double>;
        (heldOut ? errors.heldOut : errors.fitted).push_back(error);
        if (count > 0) logarithm += count * std::log(std::max(error, kLeastNoise));
        total += count;
      }
      (heldOut ? errors.heldOutLoss : errors.loss) = std::exp(logarithm / total);
    }
    return errors;
  }

  void linearize() {
    weights_.clear();
    for (const double noise : errors().fitted)
      weights_.push_back(std::isnan(noise) ? 0 : 1 / square(std::max(noise, kLeastNoise)));
    const Series<double> normals = batch_.normalEquations(residuals_.spread(weights_));
    eliminated_.clear();
    for (int i = 0; i < std::ssize(pieces_); ++i)
      eliminated_.emplace_back(normals(0, i), static_cast<int>(unknowns_.size()),
                               statePrior(i, at_.starts[i]));
  }

  ReducedProblem reduced() const {
    std::vector<const EliminatedPiece*> fitted;
    for (size_t i = 0; i < pieces_.size(); ++i) {
      if (!pieces_[i].heldOut) fitted.push_back(&eliminated_[i]);
    }
    return {unknowns_, at_.values, problem_.model, fitted, dispersion_};
  }

  /// After a step of the unknowns, each piece takes the best of a few steps of its first state, since one
  /// that meets a kink should not hold back the rest. The batch is left at the result only if that is better.
  Point attempt(const Vector& step) {
    Point best = at_;
    for (size_t k = 0; k < step.size(); ++k)
      best.values[k] =
          std::clamp(at_.values[k] + step[k] * unknowns_[k].spread, unknowns_[k].low, unknowns_[k].high);
    Point trial = best;
    std::vector<bool> gained(pieces_.size());
    for (const double share : {1.0, 0.4, 0.1, 0.0}) {
      for (size_t i = 0; i < pieces_.size(); ++i) {
        if (gained[i]) continue;
        trial.starts[i] =
            share > 0 ? moved(at_.starts[i], eliminated_[i].stateStep(step, share)) : at_.starts[i];
      }
      evaluate(trial);
      for (int i = 0; i < std::ssize(pieces_); ++i) {
        if (share < 1 && !(costOf(trial, i) < costOf(best, i))) continue;
        best.starts[i] = trial.starts[i];
        std::ranges::copy(trial.squares[i],
                          &best.squares.values[static_cast<size_t>(i) * best.squares.width]);
        gained[i] = costOf(best, i) <= costOf(at_, i);
      }
      if (std::ranges::count(gained, false) == 0) break;
    }
    if (best.starts != trial.starts && costOf(best) <= costOf(at_)) evaluate(best);
    return best;
  }

  /// Gives the share by which the cost fell, or 0 if no step lowers it.
  double iterate(bool byUnknowns) {
    linearize();
    if (byUnknowns && !getenv("NOTEMPER")) dispersion_ = reduced().dispersion();
    const ReducedProblem problem = reduced();
    const double before = costOf(at_);
    for (int round = 0; round < (byUnknowns ? 7 : 1); ++round) {
      const Vector step = byUnknowns ? problem.step(radius_) : Vector(unknowns_.size());
      const double length = std::sqrt(inner(step, step));
      if (!isFinite(length)) break;
      Point next = attempt(step);
      const double after = costOf(next);
      if (getenv("TRACE"))
        fmt::print(stderr, "  len {:.3g} radius {:.3g} disp {:.3g} cost {:.7g} -> {:.7g}\n", length, radius_,
                   dispersion_, before, after);
      if (after < before) {
        at_ = std::move(next);
        radius_ = std::max(radius_, (round == 0 ? 3 : 1) * length);
        return 1 - after / before;
      }
      if (byUnknowns) radius_ = length / 4;
    }
    evaluate(at_);
    return 0;
  }

  FitMotion motion() const {
    FitMotion motion;
    const auto append = [](std::vector<float>& rows, const double* from, int count) {
      rows.insert(rows.end(), from, from + count);
    };
    for (int i = 0; i < std::ssize(pieces_); ++i) {
      for (int step = 0; step < pieces_[i].steps; ++step) {
        const double *state = batch_.states()(step, i), *sensed = batch_.sensed()(step, i);
        append(motion.qpos, state, m_.nq);
        append(motion.qvel, state + m_.nq, m_.nv);
        append(motion.act, state + m_.nq + m_.nv, m_.na);
        append(motion.ctrl, batch_.controls()(step, i), m_.nu);
        const size_t row = motion.sensordata.size();
        motion.sensordata.resize(row + problem_.model.sensorDataSize(), kNotANumber<float>);
        for (const int index : problem_.pieces.sensors) {
          const Sensor& sensor = problem_.model.sensors[index];
          std::copy_n(sensed, sensor.size, &motion.sensordata[row + sensor.address]);
          sensed += sensor.size;
        }
      }
    }
    return motion;
  }

  /// Returns whether to go on.
  bool publish(FitResult& result) const {
    result.values = at_.values;
    result.after = errors();
    return !hooks_.progress ||
           hooks_.progress({result.iterations, result.values, result.after}, [&] { return motion(); });
  }

  /// From the latest equations, which are at most one step old.
  void estimate(FitResult& result) const {
    const Vector deviations = reduced().uncertainties();
    for (size_t k = 0; k < unknowns_.size(); ++k) {
      const Unknown& it = unknowns_[k];
      const double room = std::min(result.values[k] - it.low, it.high - result.values[k]);
      result.estimates.push_back({deviations[k] * it.spread, deviations[k] < 0.5, room <= 1e-8 * it.spread});
    }
  }

  static constexpr double kLeastNoise = 1e-7;

  const FitProblem& problem_;
  const FitHooks& hooks_;
  const std::vector<Piece>& pieces_;
  std::vector<Unknown> unknowns_;
  PackedModel<double> packed_;
  const Structure<double>& m_;
  std::unique_ptr<Device> device_;
  PieceBatch batch_;  // between iterations, it is at `at_`
  Residuals residuals_;

  Point at_;
  std::vector<State> guesses_;
  Vector weights_;  // by quantity
  std::vector<EliminatedPiece> eliminated_;
  double radius_ = 1;  // of the trusted steps, in spreads
  /// A real robot's residuals are far from independent, so each says less than its size suggests. The priors
  /// gain this factor in weight.
  double dispersion_ = 1;
};

}  // namespace

FitResult identify(const FitProblem& problem, const Execution& execution, const FitHooks& hooks) {
  return Fitter(problem, execution, hooks).run();
}

}  // namespace kinegraph
