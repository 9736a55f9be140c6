// The kernel that turns joint positions into instance transforms, on the GPU or the CPU.
#pragma once

#include "sim/device/launch.hpp"
#include "sim/kinematics/kinematics.hpp"

namespace kinegraph {

/// A *frame* is a geom or, after the geoms, a site. One team takes one state.
struct PlaceFrames {
  static constexpr const char* kName = "place frames";
  static constexpr bool kSharedOnly = true;

  Structure<float> model;
  const float* qpos;  // [stateCount][width]: qpos, and then the poses of all mocap bodies or of none
  int width, stateCount;
  Pose<float>* poses;  // [frames][stateCount], in the world: a frame's instances lie together

  KG_HD int frameCount() const { return model.geomCount + model.siteCount; }

  template <class Team>
  KG_HD void operator()(const Team& team, int state, std::byte* workspace) const {
    Arena arena(workspace);
    const Kinematics<float> kinematics(arena, model);
    const float* row = qpos + state * width;
    placeLinks(team, model, row, kinematics, width > model.nq ? row + model.nq : nullptr);
    for (const int frame : team.share(frameCount())) {
      const bool geom = frame < model.geomCount;
      poses[frame * stateCount + state] =
          kinematics.poseOf(geom ? model.geoms[frame] : model.sites[frame - model.geomCount]);
    }
  }
};

}  // namespace kinegraph
