// A click on a loose object and then on a place asks the robot to move it there.
#pragma once

#include "app/state/app_state.hpp"

namespace kinegraph {

/// The loose body that the selection is part of, if a click may now give it a place; else kNone.
int objectToPlace(const AppState& state);

/// Where a ray meets the floor, or the top of something that is fixed, before anything else.
std::optional<glm::vec3> levelPlaceOn(const AppState& state, const Ray& ray, Visibility visibility);

/// Of the object's origin when it stands on that place as it stands at the task's start.
Vec3d originAbove(const AppState& state, int object, const glm::vec3& place);

}  // namespace kinegraph
