// The fit minimises, over the unknowns and every piece's first state,
//     the sum over quantities of  squares / noise^2,   plus the priors.
// Each quantity's noise is its present root mean square, which makes the fit one of greatest likelihood.
#include "sim/identify/identify.hpp"

#include <fmt/format.h>

#include <cmath>
#include <utility>

#include "sim/identify/gauss_newton.hpp"
#include "sim/kinematics/tangent.hpp"

namespace kinegraph {
namespace {

struct Point {
  Vector values;
  std::vector<State> starts;
  Rows squares;  // as LogResiduals::compare gives them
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
        calm = gain < kSettled / 3 ? 2 : gain < kSettled ? calm + 1 : 0;
        const bool changed = calm >= 2 && (retryDryFriction() || roundDelay() || weighPriors());
        result.converged = calm >= 2 && !changed;
        calm = changed ? 0 : calm;
        if (gain == 0 && !changed) break;
        ++result.iterations;
        going = publish(result);
      }
      if (roundDelay()) {
        ++result.iterations;
        publish(result);
      }
    } catch (const Stopped&) {
      if (const int k = delayAmong(unknowns_); k != kNone) result.values[k] = possibleDelay(result.values[k]);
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
        if (pieces_[i].continues && !batch_.diverged(i - 1)) takeHidden(endOf(i - 1), i);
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

  State endOf(int piece) const {
    const double *qpos = batch_.states()(pieces_[piece].steps, piece), *qvel = qpos + m_.nq,
                 *act = qvel + m_.nv;
    return {{qpos, qvel}, {qvel, act}, {act, act + m_.na}};
  }

  void takeHidden(const State& from, int piece) {
    State& start = at_.starts[piece];
    const std::vector<bool>& known = pieces_[piece].known;
    for (int i = 0; i < m_.nv; ++i) {
      const int address = m_.dofs[i].qposAddress;
      if (!known[i])
        std::copy_n(&from.qpos[address], m_.dofs[i].kind == DofKind::Turn ? 4 : 1, &start.qpos[address]);
      if (!known[m_.nv + i]) start.qvel[i] = from.qvel[i];
    }
    start.act = from.act;
  }

  void moveWithinBounds() {
    for (size_t k = 0; k < unknowns_.size(); ++k)
      at_.values[k] = std::clamp(at_.values[k], unknowns_[k].low, unknowns_[k].high);
    evaluate(at_);
  }

  /// MuJoCo has none between 0 and one step.
  double possibleDelay(double delay) const {
    return delay >= m_.timestep ? delay : m_.timestep * std::round(delay / m_.timestep);
  }

  /// Returns whether it had to fix the delay at one of those.
  bool roundDelay() {
    const int k = delayAmong(unknowns_);
    if (k == kNone || possibleDelay(at_.values[k]) == at_.values[k]) return false;
    unknowns_[k].low = unknowns_[k].high = possibleDelay(at_.values[k]);
    moveWithinBounds();
    return true;
  }

  /// A little dry friction resists a joint's acceleration as much as its speed, so none at all can be a false
  /// minimum. Once, those that seem to be none start again from further up. Returns whether that was better.
  bool retryDryFriction() {
    if (std::exchange(frictionRetried_, true)) return false;
    const Point before = at_;
    const double loss = errors().loss, radius = radius_;
    const Vector deviations = reduced().uncertainties();
    for (size_t k = 0; k < unknowns_.size(); ++k) {
      const Unknown& it = unknowns_[k];
      if (it.field == Field::DofFrictionLoss && at_.values[k] < 2 * deviations[k] * it.spread &&
          deviations[k] < 0.5)
        at_.values[k] = std::clamp(it.spread / 2, it.low, it.high);
    }
    if (at_.values == before.values) return false;
    evaluate(at_);
    radius_ = std::max(radius_, 3.0);
    for (int round = 0; round < 2 && isFinite(errors().loss); ++round) iterate(true);
    if (errors().loss < 0.99 * loss) return true;
    at_ = before;
    radius_ = radius;
    evaluate(at_);
    linearize();
    return false;
  }

  /// Once, and only at a minimum: on the way there the pieces disagree for the unknowns' being wrong. Returns
  /// whether the priors have gained so much that the minimum moves.
  bool weighPriors() {
    if (std::exchange(priorsWeighed_, true)) return false;
    dispersion_ = reduced().dispersion();
    return dispersion_ > 2;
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
    for (size_t k = 0; k < step.size(); ++k) {
      const Unknown& it = unknowns_[k];
      const double value = at_.values[k] + step[k] * it.spread, slack = 1e-9 * it.spread;
      if (step[k] != 0)
        best.values[k] = value < it.low + slack ? it.low : value > it.high - slack ? it.high : value;
    }
    Point trial = best;
    std::vector<bool> gained(pieces_.size());
    const auto offer = [&](bool first) {
      evaluate(trial);
      for (int i = 0; i < std::ssize(pieces_); ++i) {
        if (!first && !(costOf(trial, i) < costOf(best, i))) continue;
        best.starts[i] = trial.starts[i];
        std::ranges::copy(trial.squares[i],
                          &best.squares.values[static_cast<size_t>(i) * best.squares.width]);
        gained[i] = costOf(best, i) <= costOf(at_, i);
      }
    };
    for (const double share : {1.0, 0.3, 0.0}) {
      for (size_t i = 0; i < pieces_.size(); ++i) {
        if (gained[i]) continue;
        trial.starts[i] =
            share > 0 ? moved(at_.starts[i], eliminated_[i].stateStep(step, share)) : at_.starts[i];
      }
      offer(share == 1);
      if (std::ranges::count(gained, false) == 0) break;
    }
    // A first state that made up for wrong values can be stuck, say in a servo's chatter. These two are ways
    // out.
    for (int i = 1; i < std::ssize(pieces_); ++i) {
      if (pieces_[i].continues) trial.starts[i] = endOf(i - 1);
    }
    offer(false);
    trial.starts = guesses_;
    offer(false);
    if (best.starts != trial.starts && costOf(best) <= costOf(at_)) evaluate(best);
    return best;
  }

  /// Gives the share by which the cost fell, or 0 if no step lowers it.
  double iterate(bool byUnknowns) {
    linearize();
    const ReducedProblem problem = reduced();
    const double before = costOf(at_);
    for (int round = 0; round < (byUnknowns ? 7 : 1); ++round) {
      const Vector step = byUnknowns ? problem.step(radius_) : Vector(unknowns_.size());
      const double length = std::sqrt(inner(step, step));
      if (!isFinite(length)) break;
      Point next = attempt(step);
      const double after = costOf(next);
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
      const bool sharp = deviations[k] < 0.05 || 3 * deviations[k] * it.spread < std::abs(result.values[k]);
      const bool determined = sharp && deviations[k] < 0.7;
      const double room = std::min(result.values[k] - it.low, it.high - result.values[k]);
      result.estimates.push_back({deviations[k] * it.spread, determined, room <= 0});
    }
  }

  static constexpr double kLeastNoise = 1e-7;
  static constexpr double kSettled = 1e-3;  // two steps in a row that gain less than this share end a search

  const FitProblem& problem_;
  const FitHooks& hooks_;
  const std::vector<Piece>& pieces_;
  std::vector<Unknown> unknowns_;
  PackedModel<double> packed_;
  const Structure<double>& m_;
  std::unique_ptr<Device> device_;
  PieceBatch batch_;  // between iterations, it is at `at_`
  LogResiduals residuals_;

  Point at_;
  std::vector<State> guesses_;
  Vector weights_;  // by quantity
  std::vector<EliminatedPiece> eliminated_;
  double radius_ = 1;  // of the trusted steps, in spreads
  /// A real robot's residuals are far from independent, so each says less than its size suggests. The priors
  /// gain this factor in weight.
  double dispersion_ = 1;
  bool priorsWeighed_ = false, frictionRetried_ = false;
};

}  // namespace

FitResult identify(const FitProblem& problem, const Execution& execution, const FitHooks& hooks) {
  return Fitter(problem, execution, hooks).run();
}

}  // namespace kinegraph
