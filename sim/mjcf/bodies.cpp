// Checks the kinematic tree and lays it out in the Model.
#include <fmt/format.h>

#include <utility>

#include "sim/base/limits.hpp"
#include "sim/mjcf/body_draft.hpp"
#include "sim/mjcf/visuals.hpp"

namespace kinegraph::mjcf {
namespace {

/// Whether the body, or one that is welded to it, has mass and inertia.
bool hasWeight(const BodyDraft& body) {
  if (std::min({body.mass, body.inertia.x, body.inertia.y, body.inertia.z}) >= kTiny<double>) return true;
  return std::ranges::any_of(body.children,
                             [](const BodyDraft& child) { return child.joints.empty() && hasWeight(child); });
}

void checkJoints(const BodyDraft& body, bool inWorld) {
  int dofs = 0;
  bool afterBall = false;
  for (const JointDraft& joint : body.joints) {
    dofs += dofCount(joint.type);
    if (dofs > 6)
      joint.node->fail("its body has more than 6 degrees of freedom; add a body between the joints");
    if (joint.type == JointType::Free && !inWorld)
      joint.node->fail("a free joint's body must be a child of the world");
    if (afterBall && joint.type != JointType::Slide)
      joint.node->fail("a body cannot turn again after a ball joint");
    afterBall = afterBall || joint.type == JointType::Ball;
  }
}

void checkBody(const BodyDraft& body, bool inWorld, bool parentMoves) {
  checkJoints(body, inWorld);
  if (body.mocap && (!inWorld || !body.joints.empty())) {
    body.node->fail("a mocap body must be a child of the world, and have no joint");
  }
  if (!body.joints.empty() && !hasWeight(body)) {
    body.node->fail("a body with a joint needs mass and inertia; give it a geom or an <inertial>");
  }
  const auto slides = [](const Joint& joint) { return joint.type == JointType::Slide; };
  if (body.node->text("simple") == "false" && !body.joints.empty() &&
      std::ranges::all_of(body.joints, slides)) {
    body.node->failAt("simple", "simple='false' is not supported on a body that only slides");
  }
  const bool moves = parentMoves || !body.joints.empty();
  for (const GeomDraft& geom : body.geoms) {
    if (moves && geom.type == GeomType::Plane) geom.node->fail("a plane cannot be part of a body that moves");
  }
  for (const BodyDraft& child : body.children) checkBody(child, false, moves);
}

/// Carries out discardvisual and fusestatic.
class TreePruner {
 public:
  TreePruner(const Node& root, const Options& options)
      : compiler_(*root.compiler), inFluid_(options.density > 0 || options.viscosity > 0), referred_(root) {}

  void prune(BodyDraft& body, bool isWorld, bool moves) const {
    // The children of a fused body are the parent's, and are judged against it.
    std::vector<BodyDraft> waiting = std::exchange(body.children, {});
    std::ranges::reverse(waiting);
    while (!waiting.empty()) {
      BodyDraft child = std::move(waiting.back());
      waiting.pop_back();
      if (canFuse(child) && (isWorld || keepsForces(child, body, moves))) {
        fuse(child, body, isWorld);
        std::move(child.children.rbegin(), child.children.rend(), std::back_inserter(waiting));
      } else {
        body.children.push_back(std::move(child));
      }
    }
    std::erase_if(body.geoms, [&](const GeomDraft& geom) {
      return compiler_.discardVisual && isVisual(*geom.node, referred_);
    });
    for (BodyDraft& child : body.children) prune(child, false, moves || !child.joints.empty());
  }

 private:
  bool canFuse(const BodyDraft& body) const {
    return compiler_.fuseStatic && body.joints.empty() && !body.mocap &&
           !referred_.bodies.contains(body.name) && body.node->get("fuse", true) &&
           std::ranges::none_of(body.sites,
                                [&](const Site& site) { return referred_.loadCells.contains(site.name); });
  }

  /// Whether the two as one body would feel the same forces.
  bool keepsForces(const BodyDraft& child, const BodyDraft& parent, bool moves) const {
    if (weighsOnlyGeoms(parent) && (child.massAdjusted || parent.massAdjusted)) return false;
    if (!moves) return true;
    if (child.mass > 0 && (inFluid_ || child.gravityCompensation != parent.gravityCompensation)) return false;
    return !inFluid_ ||
           std::ranges::none_of(child.geoms, [](const Geom& geom) { return geom.fluid.enabled; });
  }

  static bool weighsOnlyGeoms(const BodyDraft& body) {
    return body.node->compiler->inertiaFromGeom == Choice::Yes;
  }

  static void addMass(const BodyDraft& child, BodyDraft& parent) {
    if (!weighsOnlyGeoms(parent) || child.weighedByGeoms == parent.weighedByGeoms) {
      parent.setMassPart(combine(std::array{parent.massPart(), child.massPart()}));
    } else if (child.weighedByGeoms) {  // as in one body, the geoms of either replace the other's <inertial>
      parent.setMassPart(child.massPart());
      parent.weighedByGeoms = true;
    }
  }

  /// Leaves the child's own children with it, in the parent's frame.
  static void fuse(BodyDraft& child, BodyDraft& parent, bool isWorld) {
    child.moveContents(child.pose);
    if (!isWorld && child.mass >= kTiny<double>) addMass(child, parent);
    const auto append = [](auto& from, auto& to) { std::ranges::move(from, std::back_inserter(to)); };
    append(child.geoms, parent.geoms);
    append(child.sites, parent.sites);
    append(child.cameras, parent.cameras);
    append(child.lights, parent.lights);
  }

  const CompilerSettings& compiler_;
  bool inFluid_;
  ReferredNames referred_;
};

/// On request, the frame of a lone free body moves to its centre of mass and principal axes.
void alignFreeBody(BodyDraft& body) {
  if (body.joints.size() != 1 || body.joints[0].type != JointType::Free || !body.children.empty()) return;
  const Choice choice = body.joints[0].node->get("align", Choice::Auto);
  if (choice == Choice::No || (choice == Choice::Auto && !body.node->compiler->alignFree)) return;
  body.pose = body.pose * body.inertialPose;
  body.moveContents(body.inertialPose.inverse());
  body.inertialPose = Posed::identity();
}

class TreeWriter {
 public:
  explicit TreeWriter(Compilation& compilation) : compilation_(compilation), model_(compilation.model) {}

  void addBody(const BodyDraft& draft, int parent, bool parentMoves = false) {
    if (!parentMoves) firstDofOfTree_ = model_.nv;
    const int id = static_cast<int>(model_.bodies.size());
    compilation_.add<Body>("body", model_.bodies, draft);
    Body& body = model_.bodies.back();
    body.parent = parent;
    body.firstJoint = static_cast<int>(model_.joints.size());
    body.jointCount = static_cast<int>(draft.joints.size());
    for (const JointDraft& joint : draft.joints) addJoint(joint, id);
    addAll("geom", draft.geoms, id, model_.geoms);
    addAll("site", draft.sites, id, model_.sites);
    addAll("camera", draft.cameras, id, model_.cameras);
    addAll("light", draft.lights, id, model_.lights);
    for (const auto& camera : draft.cameras) cameraNodes_.push_back(camera.node);
    for (const auto& light : draft.lights) lightNodes_.push_back(light.node);
    for (const BodyDraft& child : draft.children) addBody(child, id, parentMoves || !draft.joints.empty());
  }

  void resolveTargets() {
    resolveTargets(cameraNodes_, model_.cameras);
    resolveTargets(lightNodes_, model_.lights);
  }

 private:
  template <class Object, class Drafts>
  void addAll(const std::string& kind, const Drafts& drafts, int body, std::vector<Object>& list) {
    for (const Object& draft : drafts) {
      compilation_.add(kind, list, draft);
      list.back().body = body;
    }
  }

  void addJoint(const JointDraft& draft, int body) {
    compilation_.add<Joint>("joint", model_.joints, draft);
    Joint& joint = model_.joints.back();
    joint.body = body;
    joint.qposAddress = model_.nq;
    joint.dofAddress = model_.nv;
    model_.nq += positionCount(joint.type);
    model_.nv += dofCount(joint.type);
    if (model_.nv > kMostDofs) {
      draft.node->fail(fmt::format("the model has more degrees of freedom than the limit of {}", kMostDofs));
    }
    if (model_.nv - firstDofOfTree_ > kMostJoinedDofs) {
      draft.node->fail(fmt::format("this tree of bodies has more degrees of freedom than the limit of {}",
                                   kMostJoinedDofs));
    }
    compilation_.jointNodes.push_back(draft.node);
    appendPosition(model_.qpos0, joint, draft.reference);
    appendPosition(model_.qposSpring, joint, draft.springReference);
  }

  void appendPosition(std::vector<double>& qpos, const Joint& joint, double scalar) const {
    const auto& [pos, quat] = model_.bodies[joint.body].pose;
    if (joint.type == JointType::Free) {
      qpos.insert(qpos.end(), {pos.x, pos.y, pos.z, quat.w, quat.v.x, quat.v.y, quat.v.z});
    } else if (joint.type == JointType::Ball) {
      qpos.insert(qpos.end(), {1, 0, 0, 0});
    } else {
      qpos.push_back(scalar);
    }
  }

  template <class Object>
  void resolveTargets(const std::vector<const Node*>& nodes, std::vector<Object>& list) {
    for (size_t i = 0; i < list.size(); ++i) {
      list[i].target = compilation_.resolveOrWarn(*nodes[i], "target");
      if (list[i].target == kNone && list[i].tracking >= Tracking::TargetBody)
        list[i].tracking = Tracking::Fixed;
    }
  }

  Compilation& compilation_;
  Model& model_;
  std::vector<const Node*> cameraNodes_, lightNodes_;
  int firstDofOfTree_ = 0;
};

void scaleToTotalMass(double total, Model& model) {
  double present = 0;
  for (const Body& body : model.bodies) present += body.mass;
  if (total <= 0 || present <= 0) return;
  for (Body& body : model.bodies) {
    body.mass *= total / present;
    body.inertia = body.inertia * (total / present);
  }
}

}  // namespace

void compileBodies(Compilation& compilation) {
  BodyDraft world = readWorld(compilation);
  for (const BodyDraft& body : world.children) checkBody(body, true, false);
  TreePruner(compilation.root, compilation.model.options).prune(world, true, false);
  for (BodyDraft& body : world.children) alignFreeBody(body);
  TreeWriter writer(compilation);
  writer.addBody(world, 0);
  writer.resolveTargets();
  scaleToTotalMass(compilation.root.compiler->totalMass, compilation.model);
}

}  // namespace kinegraph::mjcf
