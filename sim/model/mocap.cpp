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

std::vector<int> mocapBodies(const Model& model) {
  std::vector<int> bodies;
  for (int body = 0; body < std::ssize(model.bodies); ++body) {
    if (model.bodies[body].mocap) bodies.push_back(body);
  }
  return bodies;
}

int mocapCarrying(const Model& model, int body) {
  for (; body > 0 && model.bodies[body].jointCount == 0; body = model.bodies[body].parent) {
    if (model.bodies[body].mocap) return body;
  }
  return kNone;
}

Model withMovingMocap(Model model) {
  model.movingMocap = mocapBodies(model);
  return model;
}

std::vector<MocapWeld> mocapWelds(const Model& model) {
  const auto jointed = [&](int body) {
    while (body > 0 && model.bodies[body].jointCount == 0) body = model.bodies[body].parent;
    return body > 0;
  };
  std::vector<MocapWeld> welds;
  if (!model.options.flags.constraint || !model.options.flags.equality) return welds;
  for (const Equality& equality : model.equalities) {
    const bool weld = equality.type == EqualityType::Weld;
    if (!equality.active || (!weld && equality.type != EqualityType::Connect)) continue;
    const auto bodyOf = [&](int object) { return equality.betweenSites ? model.sites[object].body : object; };
    const int a = bodyOf(equality.object1), b = bodyOf(equality.object2);
    for (const auto& [leader, follower] : {std::pair{a, b}, std::pair{b, a}}) {
      if (const int mocap = mocapCarrying(model, leader); mocap != kNone && jointed(follower))
        welds.push_back({mocap, follower, weld});
    }
  }
  return welds;
}

std::vector<double> numbersOf(std::span<const Posed> poses) {
  std::vector<double> numbers(kMocapNumbers * poses.size());
  for (size_t i = 0; i < poses.size(); ++i) {
    poses[i].pos.store(&numbers[kMocapNumbers * i]);
    poses[i].quat.store(&numbers[kMocapNumbers * i + 3]);
  }
  return numbers;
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
