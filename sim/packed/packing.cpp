#include "sim/packed/packing.hpp"

#include <algorithm>

#include "sim/packed/contact_law.hpp"

namespace kinegraph {
namespace {

template <class T>
Structure<T> viewOptions(const Model& model) {
  const Options& options = model.options;
  return {.nq = model.nq,
          .nv = model.nv,
          .na = model.na,
          .nu = model.nu(),
          .memorySize = model.na + model.historySize,
          .bodyCount = static_cast<int>(model.bodies.size()),
          .geomCount = static_cast<int>(model.geoms.size()),
          .siteCount = static_cast<int>(model.sites.size()),
          .tendonCount = static_cast<int>(model.tendons.size()),
          .movingMocapCount = static_cast<int>(model.movingMocap.size()),
          .layout = layOutParameters(model),
          .integrator = options.integrator,
          .ellipticCone = options.cone == FrictionCone::Elliptic,
          .multiCcd = options.flags.multiCcd,
          .noSlip = options.noSlip,
          .springs = options.flags.spring,
          .dampers = options.flags.damper,
          .timestep = T(options.timestep),
          .density = T(options.density),
          .viscosity = T(options.viscosity),
          .coneScale = T(1 / sqrt(options.impratio)),
          .gravity = options.flags.gravity ? options.gravity.as<T>() : Vec3<T>{},
          .wind = options.wind.as<T>()};
}

template <class T>
ImplicitForm chooseImplicitForm(const Model& model, const PackedModel<T>& packed) {
  if (model.options.integrator == Integrator::RK4) return ImplicitForm::None;
  if (model.options.integrator == Integrator::Euler) {
    bool damped = packed.varied.has(Field::DofDamping) && packed.view.dampers;
    for (int i = 0; i < model.nv; ++i)
      damped |= packed.parameters().coordinate(i).damping != 0 || packed.coordinates[i].higherDamping.any();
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

/// Mass matters only to torsional and rolling friction; along the other directions it cancels.
template <class T>
bool pyramidsMayGive(const PackedModel<T>& packed) {
  return std::ranges::any_of(packed.pairLaws, [&](const PairLaw<T>& pair) {
    const ContactLaw<T> law{packed.view, pair, packed.parameters()};
    const bool varies = pair.condim > 3 ? packed.varied.any()
                                        : packed.varied.has(Field::GeomFriction) && !packed.varied.gripping &&
                                              !pair.ownFriction;
    return law.isPyramid() && (varies || law.give().any);
  });
}

template <class T>
void placeMassEntries(PackedModel<T>& packed) {
  const PackedMatrix<T, true> mass{nullptr, packed.view.paddedDofs(),
                                   packed.massBand.empty() ? nullptr : packed.massBand.data()};
  for (MassEntry& entry : packed.massEntries) entry.place = mass.placeOf(entry.row, entry.column);
}

}  // namespace

template <class T>
PackedModel<T> packModel(const Model& model, Contacts contacts, Variation varied) {
  PackedModel<T> packed{.view = viewOptions<T>(model), .varied = varied};
  packTree(model, packed);
  packCoordinates(model, packed);
  packIslands(model, packed);
  placeMassEntries(packed);
  if (contacts == Contacts::On) packPairs(model, packed);
  packClumps(packed);
  packSteering(model, packed);
  Structure<T>& view = packed.view;
  bindArrays(packed, [](const auto& items) { return items.data(); }, view);
  packParameters(model, packed);

  view.implicitForm = chooseImplicitForm(model, packed);
  view.trustedSteps = chooseTrustedSteps(packed);
  view.pyramidsMayGive = pyramidsMayGive(packed);
  view.generalDynamics |= view.noSlip || view.pyramidsMayGive || view.tendonArmature || view.adhesive ||
                          !packed.fluidBodies.empty() || view.implicitForm == ImplicitForm::Unsymmetric;
  return packed;
}

template PackedModel<float> packModel(const Model&, Contacts, Variation);
template PackedModel<double> packModel(const Model&, Contacts, Variation);

}  // namespace kinegraph
