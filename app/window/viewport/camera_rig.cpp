#include "app/window/viewport/camera_rig.hpp"

#include "app/state/task_editing.hpp"

namespace kinegraph {
namespace {

Ball enclosing(const Ball& ball, const glm::vec3& point) {
  const float distance = glm::distance(ball.centre, point);
  if (distance <= ball.radius) return ball;
  const float radius = (ball.radius + distance) / 2;
  return {glm::mix(ball.centre, point, (radius - ball.radius) / distance), radius};
}

View viewFrom(const Camera& camera, const AppState& state, float aspect) {
  const Scene& scene = *state.document.scene;
  const Model& model = scene.model();
  const BodyPoses& poses = state.moment.bodies;
  const bool byMass = camera.tracking == Tracking::TrackCom || camera.tracking == Tracking::TargetBodyCom;
  const auto place = [&](const BodyPoses& bodies, int body) {
    return byMass ? centreOfMass(model, bodies, body) : toGlm(bodies[body].pos);
  };

  Pose<float> pose = poses[camera.body] * camera.pose.as<float>();
  if (camera.tracking == Tracking::Track || camera.tracking == Tracking::TrackCom) {
    const BodyPoses& rest = scene.restingBodies();
    pose = rest[camera.body] * camera.pose.as<float>();
    pose.pos += fromGlm(place(poses, camera.body) - place(rest, camera.body));
  }
  const glm::vec3 eye = toGlm(pose.pos);
  const float distance = std::max(glm::distance(eye, centreOfMass(model, poses)), scene.size());
  // An orthographic camera becomes the perspective one that sees as much at the robot's distance.
  const auto fieldOfView = static_cast<float>(camera.orthographic ? 2 * std::atan(camera.fovy / 2 / distance)
                                                                  : camera.fovy * kPi<double> / 180);
  const bool aims = camera.tracking == Tracking::TargetBody || camera.tracking == Tracking::TargetBodyCom;
  if (aims && camera.target != kNone)
    return View::lookingAt(eye, place(poses, camera.target), fieldOfView, aspect);
  const glm::mat3 axes{toGlm(pose.quat.xAxis()), toGlm(pose.quat.yAxis()), toGlm(pose.quat.zAxis())};
  return {eye, axes, fieldOfView, aspect, distance};
}

}  // namespace

void CameraRig::reset(const AppState& state) {
  const Document& document = state.document;
  const Model& model = document.model();
  const BodyPoses& poses = state.moment.bodies;
  const std::optional<int> traveller = travellingBody(model);

  Ball ball = document.scene->bounds(state.moment.posture);
  if (!traveller && !model.joints.empty()) {
    // A robot on a mount can swing its parts to the far side of it.
    const Joint& first = model.joints.front();
    const glm::vec3 mount = toGlm(poses[first.body] * first.pos.as<float>());
    glm::vec3 mirrored = 2.0F * mount - ball.centre;
    mirrored += toGlm(normalized(fromGlm(mirrored - mount))) * ball.radius;
    mirrored.z = std::max(mirrored.z, document.scene->ground().height);
    ball = enclosing(ball, mirrored);
    if (first.type == JointType::Slide && first.range.limited) {
      const glm::vec3 axis = toGlm(poses[first.body].quat * first.axis.as<float>());
      for (const double end : {first.range.low, first.range.high}) {
        if (std::isinf(end)) continue;
        // A view is wider than it is high, so the ball need not hold all of the rail.
        ball = enclosing(
            ball, mount + axis * static_cast<float>(0.7 * (end - state.moment.qpos[first.qposAddress])));
      }
    }
  }
  if (const Task* task = document.task(); task != nullptr && !traveller) {
    for (const Term& term : task->terms) {
      if (hasRing(term)) ball = enclosing(ball, toGlm(Vec3d::load(term.target.values.data())));
    }
  }
  *this = {};
  orbit.focus = ball.centre;
  orbit.fit(ball.radius * (traveller ? 1.35F : 1.15F));
  if (!traveller) return;
  followed_ = BodyPoint{*traveller};
  anchor_ = followed_->in(poses);
}

void CameraRig::follow(const AppState& state, const BodyPoint& point) {
  followed_ = point;
  anchor_ = orbit.focus = point.in(state.moment.bodies);
  modelCamera = kNone;
}

void CameraRig::follow(const AppState& state) {
  const Model& model = state.document.model();
  follow(state, state.selection.value_or(BodyPoint{model.joints.empty() ? 0 : model.joints.front().body}));
}

bool CameraRig::update(const AppState& state, double seconds) {
  if (!followed_) return false;
  // It keeps up along the ground and is slow in height, so that a gait does not shake the picture.
  const glm::vec3 rates{8, 8, 1};
  const float size = state.document.scene->size();
  const glm::vec3 goal = followed_->in(state.moment.bodies);
  if (!isFinite(glm::length(goal))) return false;
  // Whatever the frame's length, so that a camera at rest stays so.
  if (glm::length(rates * (anchor_ - goal)) < 0.01F * size) return false;
  glm::vec3 lag = (anchor_ - goal) * glm::exp(-rates * static_cast<float>(seconds));
  lag = glm::clamp(lag, -0.35F * size, 0.35F * size);
  orbit.focus += goal + lag - anchor_;
  anchor_ = goal + lag;
  return true;
}

View CameraRig::view(const AppState& state, float aspect) const {
  const std::vector<Camera>& cameras = state.document.model().cameras;
  const bool own = modelCamera == kNone || modelCamera >= std::ssize(cameras);
  return own ? orbit.view(aspect) : viewFrom(cameras[modelCamera], state, aspect);
}

}  // namespace kinegraph
