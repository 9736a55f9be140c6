// What is drawn among the geoms and is not one: tendons, inertia boxes and bones.
#pragma once

#include "render/scene.hpp"

namespace kinegraph {

/// A spatial tendon's way from site to site and round the geoms that it wraps, in the world. Each pulley
/// begins a branch.
std::vector<std::vector<glm::vec3>> branchesOf(const Model& model, const Tendon& tendon,
                                               const BodyPoses& bodies);

/// A capsule for each straight piece of each tendon that is shown.
void addTendons(const Scene& scene, const BodyPoses& bodies, const Visibility& visibility,
                std::vector<Drawable>& props);
/// For each body that moves, the box of even density that has its mass and inertia.
void addInertiaBoxes(const Scene& scene, const BodyPoses& bodies, std::vector<Drawable>& props);
/// Rods from each body to its children and its geoms, if most bodies have no geom to be seen by, as in a
/// model for training that has only feet.
void addBones(const Scene& scene, const BodyPoses& bodies, std::vector<Drawable>& props);

}  // namespace kinegraph
