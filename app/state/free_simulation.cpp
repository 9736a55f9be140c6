// The physics has no applied forces, so a grip acts through three *tethers*: weak springs of no length, from
// points of the body to mocap bodies. Putting those far away gives any force and torque, which the solver
// meets like all others. Impulses between steps would make a body creep under static friction.
#include "app/state/free_simulation.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "sim/base/stopwatch.hpp"
#include "sim/model/mocap.hpp"
#include "sim/rollout/simulator.hpp"
#include "sim/task/anatomy.hpp"

namespace kinegraph {
namespace {

constexpr std::array<Vec3d, 3> kTetherPoints{{{0, 0, 0}, {1, 0, 0}, {0, 1, 0}}};  // in the body
constexpr double kTetherStiffness = 1e-6;                                         // N/m

Model withTethers(Model model, int body) {
  if (body == kNone) return model;
  if (!std::exchange(model.options.flags.spring, true)) {
    const auto slacken = [](Passive& it) {
      it.stiffness = 0;
      it.higherStiffness = {};
    };
    std::ranges::for_each(model.joints, slacken);
    std::ranges::for_each(model.tendons, slacken);
  }
  for (const Vec3d& point : kTetherPoints) {
    const int first = static_cast<int>(model.sites.size());
    model.sites.resize(first + 2);
    model.sites[first].body = body;
    model.sites[first].pose.pos = point;
    model.sites[first + 1].body = static_cast<int>(model.bodies.size());
    Body& anchor = model.bodies.emplace_back();
    anchor.mocap = true;
    anchor.firstJoint = static_cast<int>(model.joints.size());
    model.mocap0.push_back(anchor.pose);
    Tendon& tether = model.tendons.emplace_back();
    tether.path = {{.object = first}, {.object = first + 1}};
    tether.stiffness = kTetherStiffness;
    tether.springLength = {0, 0};
  }
  return model;
}

void appendTo(std::vector<float>& rows, std::span<const double> row) {
  rows.insert(rows.end(), row.begin(), row.end());
}

}  // namespace

struct FreeSimulation::Engine {
  Engine(const Model& model, int body, int contactCapacity)
      : tethered(body),
        cpu(openDevice(kCpu, 1)),
        simulator(*cpu, withMovingMocap(withTethers(model, body)), contactCapacity),
        rollout(simulator, 1, 1, Tape::Off) {
    LaunchList step;
    rollout.enqueueForward(step);
    pipeline = cpu->prepare(step, {});
  }

  int tethered;
  std::unique_ptr<Device> cpu;
  Simulator<double> simulator;
  Rollout<double> rollout;
  std::unique_ptr<Pipeline> pipeline;
};

FreeSimulation::FreeSimulation(std::shared_ptr<const Model> model, const Posture& posture,
                               std::vector<double> firstControls)
    : controls(std::move(firstControls)), state_(posture.qpos), mocap_(posture.mocap) {
  setModel(std::move(model));
}

FreeSimulation::~FreeSimulation() = default;

void FreeSimulation::setModel(std::shared_ptr<const Model> model) {
  if (model == model_) return;
  const double time = model_ ? rows_.startTime + rows_.steps * model_->options.timestep : 0;
  // Another timestep has another history of delayed controls.
  if (model_ && model->historySize != model_->historySize) state_.resize(model->nq + model->nv + model->na);
  model_ = std::move(model);
  rebuild(kNone, 0);
  state_.resize(engine_->simulator.model().mocapAddress());
  rows_ = {.startTime = time, .actionSpace = defaultActionSpace(*model_, posture().qpos, {})};
  recent_.reset();
  record();
}

void FreeSimulation::rebuild(int tethered, int contactCapacity) {
  engine_ = std::make_unique<Engine>(*model_, tethered, contactCapacity);
  anchors_.assign(tethered == kNone ? 0 : kTetherPoints.size(), Posed::identity());
}

Posture FreeSimulation::posture() const { return {{state_.begin(), state_.begin() + model_->nq}, mocap_}; }

void FreeSimulation::advance(const Scene& scene, double seconds, double budgetSeconds,
                             const std::optional<Grip>& grip) {
  constexpr double kSmoothing = 0.1;
  Posture carried = posture();
  const bool pulls = grip && !moveMocap(scene, *grip, carried);
  mocap_ = carried.mocap;
  if (const int body = pulls ? grip->body : kNone; body != engine_->tethered) {
    rebuild(body, engine_->simulator.contactCapacity());
    gripped_.reset();
    force_ = torque_ = {};
  }

  const double h = model_->options.timestep;
  owedSeconds_ += seconds;
  const double due = std::max(std::floor(owedSeconds_ / h), recent_ ? 0.0 : 1.0);
  if (due == 0) return;
  owedSeconds_ -= due * h;
  int taken = 0;
  for (const Stopwatch clock; taken < due && (taken == 0 || clock.seconds() < budgetSeconds); ++taken) {
    if (pulls) pull(scene, *grip);
    step();
  }
  pace_ += kSmoothing * (taken / due - pace_);
  publish();
}

/// The spring suits the mass that is felt at the body, so a finger and a trunk follow alike.
void FreeSimulation::pull(const Scene& scene, const Grip& grip) {
  const double h = model_->options.timestep;
  const double rate =
      std::min(grip.orientation ? 20.0 : 10.0, 0.2 / h);  // rad/s, within what a step can take
  const Body& body = model_->bodies[grip.body];
  const Posed now = scene.placeBodies(posture().numbers())[grip.body].as<double>();
  const Posed before = std::exchange(gripped_, now).value_or(now);
  const auto spring = [&](const Vec3d& miss, const Vec3d& moved) { return (miss * rate - moved / h) * rate; };
  force_ = torque_ = {};
  if (!grip.orientation) {
    const double mass = body.invWeight[0] > kTiny<double> ? 1 / body.invWeight[0] : body.mass;
    // Away from the centre of mass, the body gives by turning too.
    const double lever = norm(grip.local - body.inertialPose.pos);
    force_ = spring(grip.point - now * grip.local, now * grip.local - before * grip.local) *
             (mass / (1 + 0.1 * mass * body.invWeight[1] * square(lever)));
  } else if (body.invWeight[1] > kTiny<double>) {
    torque_ = spring(rotationVector(*grip.orientation * now.quat.inverse()),
                     rotationVector(now.quat * before.quat.inverse())) /
              body.invWeight[1];
  }

  // In the body: two forces make the torque about its origin, and the one at the origin completes the force.
  const Vec3d force = now.quat.inverse() * force_,
              torque = now.quat.inverse() * torque_ + cross(grip.local, force);
  const Vec3d atX{0, torque.z, -torque.y}, atY{0, 0, torque.x};
  const std::array forces{force - atX - atY, atX, atY};
  for (size_t i = 0; i < forces.size(); ++i)
    anchors_[i].pos = now * (kTetherPoints[i] + forces[i] / kTetherStiffness);
}

void FreeSimulation::step() {
  retryOnOverflow(engine_->simulator.contactCapacity(), [&](int capacity) {
    if (capacity != engine_->simulator.contactCapacity())
      engine_ = std::make_unique<Engine>(*model_, engine_->tethered, capacity);
    double* row = std::ranges::copy(state_, engine_->rollout.states()(0, 0)).out;
    std::ranges::copy(numbersOf(anchors_), std::ranges::copy(numbersOf(mocap_), row).out);
    std::ranges::copy(controls, engine_->rollout.controls().data);
    engine_->pipeline->run();
    return engine_->rollout.contactUse();
  });
  if (engine_->rollout.status().download().front().divergedAt != kNone) {
    throw RunError(fmt::format("The simulation diverged after {:.3g} s.",
                               rows_.startTime + rows_.steps * model_->options.timestep),
                   std::nullopt);
  }
  std::copy_n(engine_->rollout.states()(1, 0), state_.size(), state_.begin());
  appendTo(rows_.ctrl, controls);
  ++rows_.steps;
  record();
}

void FreeSimulation::record() {
  const std::span<const double> state = state_;
  appendTo(rows_.qpos, state.first(model_->nq));
  appendTo(rows_.qvel, state.subspan(model_->nq, model_->nv));
  appendTo(rows_.act, state.subspan(model_->nq + model_->nv, model_->na));
  appendTo(rows_.mocap, numbersOf(mocap_));
}

void FreeSimulation::publish() {
  constexpr double kKeptSeconds = 4, kMostNumbers = 5e5;
  const double h = model_->options.timestep;
  const auto kept =
      static_cast<int>(std::max(std::min(kKeptSeconds / h, kMostNumbers / model_->stateSize()), 1.0));
  const int dropped = std::max(rows_.steps - kept, 0);
  const auto drop = [&](std::vector<float>& rows, int count) {
    rows.erase(rows.begin(), rows.begin() + std::ssize(rows) / count * dropped);
  };
  for (std::vector<float>* rows : {&rows_.qpos, &rows_.qvel, &rows_.act, &rows_.mocap})
    drop(*rows, rows_.steps + 1);
  drop(rows_.ctrl, rows_.steps);
  rows_.startTime += dropped * h;
  rows_.committedSteps = rows_.steps -= dropped;
  recent_ = std::make_shared<const Iteration>(rows_);
}

}  // namespace kinegraph
