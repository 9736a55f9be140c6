#include "app/state/placing.hpp"

#include "app/state/goal_editing.hpp"
#include "sim/task/anatomy.hpp"
#include "sim/task/geom_sets.hpp"
#include "sim/task/host_robot.hpp"

namespace kinegraph {
namespace {

/// The floor is no drawable, so `Scene::pick` passes through it.
std::optional<Hit> pickWithFloor(const AppState& state, const Ray& ray, const Visibility& visibility) {
  const Scene& scene = *state.document.scene;
  const std::optional<Hit> hit = scene.pick(ray, state.moment.posture, visibility);
  const float distance = (scene.ground().height - ray.origin.z) / ray.direction.z;
  const bool meetsFloor = scene.ground().solid && ray.direction.z < 0 && distance > 0;
  if (!meetsFloor || (hit && hit->point.z >= scene.ground().height)) return hit;
  return Hit{0, ray.origin + ray.direction * distance};
}

}  // namespace

int objectToPlace(const AppState& state) {
  const Model& model = state.document.model();
  if (!state.selection || state.sandbox.pose() || state.document.task() == nullptr) return kNone;
  int body = state.selection->body;
  while (model.bodies[body].parent > 0) body = model.bodies[body].parent;
  return isLoose(model, body) && whyUnsuited(model, GoalKind::Move).empty() ? body : kNone;
}

std::optional<glm::vec3> levelPlaceOn(const AppState& state, const Ray& ray, Visibility visibility) {
  visibility.sites = false;
  const std::optional<Hit> hit = pickWithFloor(state, ray, visibility);
  if (!hit || isMoved(state.document.model(), hit->body)) return std::nullopt;
  // Just before a level surface there is ground beneath, and before a wall there is none.
  const float step = 0.002F * state.document.scene->size();
  const glm::vec3 before = hit->point - ray.direction * step;
  const std::optional<Hit> below = pickWithFloor(state, {before, {0, 0, -1}}, visibility);
  if (!below || before.z - below->point.z > 2 * step) return std::nullopt;
  return hit->point;
}

Vec3d originAbove(const AppState& state, int object, const glm::vec3& place) {
  const Model& model = state.document.model();
  HostRobot robot(model);
  robot.place(state.document.task()->start.qpos);
  const double origin = robot.pose({FrameKind::Body, object}).pos.z;
  double height = -kInfinity<double>;
  for (int geom = 0; geom < std::ssize(model.geoms); ++geom) {
    if (isBelow(model, model.geoms[geom].body, object) && canCollide(model, geom))
      height = std::max(height, origin - robot.bottom(geom));
  }
  const auto toMillimetres = [](double metres) { return std::round(1000 * metres) / 1000; };
  return {toMillimetres(place.x), toMillimetres(place.y),
          toMillimetres(place.z + (isFinite(height) ? height : 0))};
}

}  // namespace kinegraph
