#include "sim/packed/device_model.hpp"

#include <algorithm>

#include "sim/packed/packing.hpp"

namespace kinegraph {
namespace {

template <class T>
Structure<T> viewOptions(const Model& model) {
  const Options& options = model.options;
  return {.nq = model.nq,
          .nv = model.nv,
          .na = model.na,
          .nu = model.nu(),
          .bodyCount = static_cast<int>(model.bodies.size()),
          .geomCount = static_cast<int>(model.geoms.size()),
          .siteCount = static_cast<int>(model.sites.size()),
          .integrator = options.integrator,
          .ellipticCone = options.cone == FrictionCone::Elliptic,
          .multiCcd = options.flags.multiCcd,
          .noSlip = options.noSlip,
          .timestep = T(options.timestep),
          .density = T(options.density),
          .viscosity = T(options.viscosity),
          .coneScale = T(1 / sqrt(options.impratio)),
          .gravity = options.flags.gravity ? options.gravity.as<T>() : Vec3<T>{},
          .wind = options.wind.as<T>()};
}

template <class T>
ImplicitForm chooseImplicitForm(const Model& model, const PackedModel<T>& packed) {
  const auto isDamped = [](const Coordinate<T>& c) { return c.damping != 0; };
  if (model.options.integrator == Integrator::RK4) return ImplicitForm::None;
  if (model.options.integrator == Integrator::Euler) {
    const bool damped =
        std::any_of(packed.coordinates.begin(), packed.coordinates.begin() + model.nv, isDamped);
    return damped && model.options.flags.eulerDamp ? ImplicitForm::Symmetric : ImplicitForm::None;
  }
  const bool dense = !packed.fluidBodies.empty() || std::ranges::any_of(packed.dofs, &Dof<T>::gyroscopic);
  return dense ? ImplicitForm::Unsymmetric : ImplicitForm::Symmetric;
}

/// Among one-sided quadratic costs, whole Newton steps find the active set sooner than searched ones.
/// Dry friction and elliptic cones have flat slopes, which such steps overshoot.
template <class T>
int chooseTrustedSteps(const PackedModel<T>& packed) {
  const auto isFriction = [](const ScalarConstraint<T>& c) { return c.kind == ConstraintKind::Friction; };
  return packed.view.ellipticCone || std::ranges::any_of(packed.constraints, isFriction) ? 0 : 3;
}

}  // namespace

template <class T>
DeviceModel<T>::DeviceModel(Device& device, const Model& model, Contacts contacts) {
  PackedModel<T> packed{.view = viewOptions<T>(model)};
  packTree(model, packed);
  packCoordinates(model, packed);
  if (contacts == Contacts::On) packPairs(model, packed);

  view_ = packed.view;
  view_.implicitForm = chooseImplicitForm(model, packed);
  view_.trustedSteps = chooseTrustedSteps(packed);
  view_.generalDynamics |=
      view_.noSlip || !packed.fluidBodies.empty() || view_.implicitForm == ImplicitForm::Unsymmetric;

  const auto upload = [&]<class Item>(const std::vector<Item>& items, const Item*& array) {
    Buffer<std::byte>& buffer = arrays_.emplace_back(device, items.size() * sizeof(Item));
    buffer.upload(std::as_bytes(std::span(items)));
    array = reinterpret_cast<const Item*>(buffer.data());
    return static_cast<int>(items.size());
  };
  view_.linkCount = upload(packed.links, view_.links);
  view_.levelCount = upload(packed.levelEnds, view_.levelEnds);
  view_.chainCount = upload(packed.chains, view_.chains);
  view_.rowCount = upload(packed.rows, view_.rows);
  view_.constraintCount = upload(packed.constraints, view_.constraints);
  view_.colliderCount = upload(packed.colliders, view_.colliders);
  view_.pairCount = upload(packed.pairs, view_.pairs);
  view_.counterweightCount = upload(packed.counterweights, view_.counterweights);
  view_.fluidBodyCount = upload(packed.fluidBodies, view_.fluidBodies);
  upload(packed.levelLinks, view_.levelLinks);
  upload(packed.joints, view_.joints);
  upload(packed.dofs, view_.dofs);
  upload(packed.ancestors, view_.ancestors);
  upload(packed.coordinates, view_.coordinates);
  upload(packed.linearJacobian, view_.linearJacobian);
  upload(packed.tendonCoordinates, view_.tendonCoordinates);
  upload(packed.pathPoints, view_.pathPoints);
  upload(packed.actuators, view_.actuators);
  upload(packed.pairLaws, view_.pairLaws);
  upload(packed.bodies, view_.bodies);
  upload(packed.geoms, view_.geoms);
  upload(packed.sites, view_.sites);
}

template class DeviceModel<float>;
template class DeviceModel<double>;

}  // namespace kinegraph
