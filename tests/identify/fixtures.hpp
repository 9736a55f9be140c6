#pragma once

#include "sim/identify/residuals.hpp"
#include "tests/physics/scenes.hpp"

namespace kinegraph::test {

/// Two short pieces of a made-up log that has every measurement, with unknowns of several kinds.
struct SmallFit {
  SmallFit(Model of, int deviceNumber)
      : model(std::move(of)),
        logs{logOf(model)},
        pieces(cutIntoPieces(model, logs, 3 * model.options.timestep, 0)),
        unknowns(chooseUnknowns(model, partsOf(model), {}, {})),
        device(openDevice(deviceNumber, 1)),
        batch(*device, {}, model, logs, pieces, unknowns),
        residuals(model, pieces) {
    for (const Unknown& it : unknowns)
      values.push_back(it.field ? it.own + 0.01 * it.spread : 0.3 * model.options.timestep);
    for (const Piece& piece : pieces.list) starts.push_back(piece.guess);
    for (State& start : starts) start.act.assign(model.na, 0.1);
  }

  /// Of both pieces, with every weight 1.
  std::vector<double> normalEquations() {
    batch.simulate(values, starts);
    residuals.compare(batch);
    const Series<double> normals = batch.normalEquations(std::vector<double>(batch.residuals().width, 1));
    return {normals(0, 0), normals(1, 0)};
  }

  static std::vector<std::string> partsOf(const Model& model) {
    std::vector<std::string> parts{"body_mass", "dof_armature", "dof_damping"};
    if (model.nu() > 0 && model.historySize == 0) parts.emplace_back("delay");
    return parts;
  }

  static RobotLog logOf(const Model& model) {
    constexpr int kRows = 6;
    const WorldInput input = randomWorlds(model, 1, kRows).front();
    const WorldResult motion = runWorlds(model, {input}, kRows, Gradients::Off, kExact).front();
    RobotLog log{.ctrl = {model.nu(), input.ctrl},
                 .measured = {model.nq + model.nv + model.sensorDataSize()}};
    for (int row = 0; row < kRows; ++row) {
      log.times.push_back(row * model.options.timestep);
      log.measured.append(Rows{model.nq, motion.qpos}[row]);
      log.measured.append(Rows{model.nv, motion.qvel}[row]);
      log.measured.append(Rows{model.sensorDataSize(), motion.sensordata}[row]);
    }
    return log;
  }

  Model model;
  std::vector<RobotLog> logs;
  Pieces pieces;
  std::vector<Unknown> unknowns;
  std::unique_ptr<Device> device;
  PieceBatch batch;
  LogResiduals residuals;
  std::vector<double> values;
  std::vector<State> starts;
};

/// Those of the feature scenes that differ in how a state goes from step to step, or in what is measured.
inline std::vector<Scene> fitScenes() {
  std::vector<Scene> scenes = featureScenes();
  std::erase_if(scenes, [](const Scene& scene) {
    const std::string name = scene.name();
    return name != "joints_euler" && name != "joints_rk4" && name != "actuators_implicitfast" &&
           name != "delays_rk4" && name != "round_contacts_implicit" && name != "sensors_euler";
  });
  return scenes;
}

}  // namespace kinegraph::test
