#include "sim/model/mocap.hpp"

#include <algorithm>

namespace kinegraph {

std::vector<Posed> mocapPoses(const Model& model) {
  std::vector<Posed> poses;
  for (const Body& body : model.bodies) {
    if (body.mocap) poses.push_back(body.pose);
  }
  return poses;
}

bool hasMocapAt(const Model& model, std::span<const Posed> poses) {
  return std::ranges::equal(mocapPoses(model), poses, [](const Posed& a, const Posed& b) {
    return norm(a.pos - b.pos) + norm((a.quat.inverse() * b.quat).v) < 1e-12;
  });
}

std::shared_ptr<const Model> withMocapAt(std::shared_ptr<const Model> model, std::span<const Posed> poses) {
  if (hasMocapAt(*model, poses)) return model;
  auto moved = std::make_shared<Model>(*model);
  auto next = poses.begin();
  for (Body& body : moved->bodies) {
    if (body.mocap) body.pose = *next++;
  }
  return moved;
}

std::vector<double> positionsOf(std::span<const Posed> poses) {
  std::vector<double> numbers(3 * poses.size());
  for (size_t i = 0; i < poses.size(); ++i) poses[i].pos.store(&numbers[3 * i]);
  return numbers;
}

std::vector<double> quatsOf(std::span<const Posed> poses) {
  std::vector<double> numbers(4 * poses.size());
  for (size_t i = 0; i < poses.size(); ++i) poses[i].quat.store(&numbers[4 * i]);
  return numbers;
}

std::vector<Posed> posesFrom(std::span<const double> positions, std::span<const double> quats) {
  std::vector<Posed> poses(positions.size() / 3);
  for (size_t i = 0; i < poses.size(); ++i)
    poses[i] = {Vec3d::load(&positions[3 * i]), normalized(Quatd::load(&quats[4 * i]))};
  return poses;
}

}  // namespace kinegraph
