#include "sim/mjcf/inertia.hpp"

#include "sim/mjcf/values.hpp"

namespace kinegraph::mjcf {
namespace {

constexpr double kPiD = kPi<double>;

MassPart centred(double mass, const Vec3d& inertia) { return {.mass = mass, .inertia = inertia}; }

/// Moments of inertia from the integrals of x^2, y^2 and z^2.
Vec3d momentsFrom(const Vec3d& spread) {
  return {spread.y + spread.z, spread.x + spread.z, spread.x + spread.y};
}

MassPart solidEllipsoid(const Vec3d& size) {
  const double volume = 4 * kPiD / 3 * size.x * size.y * size.z;
  return centred(volume, momentsFrom(scaled(size, size)) * (volume / 5));
}

/// As in MuJoCo: Thomsen's approximate area, spread like the layer between two ellipsoids a micron apart.
MassPart ellipsoidShell(const Vec3d& size) {
  constexpr double kPower = 1.6075, kLayer = 1e-6;
  const double mean =
      (pow(size.x * size.y, kPower) + pow(size.y * size.z, kPower) + pow(size.z * size.x, kPower)) / 3;
  const double area = 4 * kPiD * pow(mean, 1 / kPower);
  const MassPart inner = solidEllipsoid(size), outer = solidEllipsoid(size + Vec3d{kLayer, kLayer, kLayer});
  return centred(area, (outer.inertia - inner.inertia) * (area / (outer.mass - inner.mass)));
}

MassPart sphere(double radius, bool shell) {
  if (!shell) return solidEllipsoid({radius, radius, radius});
  const double area = 4 * kPiD * square(radius), moment = 2 * area * square(radius) / 3;
  return centred(area, {moment, moment, moment});
}

/// A cylinder without its ends.
MassPart barrel(double radius, double half, bool shell) {
  const double mass = 2 * half * kPiD * radius * (shell ? 2 : radius);
  const double across = square(radius) / (shell ? 2 : 4);
  return centred(mass, momentsFrom({across, across, square(half) / 3}) * mass);
}

MassPart capsule(double radius, double half, bool shell) {
  const MassPart middle = barrel(radius, half, shell), caps = sphere(radius, shell);
  const double capCentre = radius * (shell ? 0.5 : 0.375);
  const double shift = caps.mass * half * (half + 2 * capCentre);
  return centred(middle.mass + caps.mass, middle.inertia + caps.inertia + Vec3d{shift, shift, 0});
}

MassPart cylinder(double radius, double half, bool shell) {
  const MassPart middle = barrel(radius, half, shell);
  const double lids = shell ? 2 * kPiD * square(radius) : 0, across = square(radius) / 4;
  return centred(middle.mass + lids, middle.inertia + momentsFrom({across, across, square(half)}) * lids);
}

MassPart box(const Vec3d& size, bool shell) {
  const double volume = 8 * size.x * size.y * size.z;
  if (!shell) return centred(volume, momentsFrom(scaled(size, size)) * (volume / 3));
  const Vec3d faces{volume / size.x, volume / size.y, volume / size.z};  // both of each axis
  const double area = faces.x + faces.y + faces.z;
  Vec3d spread{};
  for (int i = 0; i < 3; ++i) spread[i] = square(size[i]) * (faces[i] + (area - faces[i]) / 3);
  return centred(area, momentsFrom(spread));
}

/// Lamb's integral for flow along the semi-axis `a`. MuJoCo's value is that of one 15-point Gauss-Kronrod
/// rule after the substitution below, which is not exact for slender shapes; so the same rule is taken here.
double addedMassIntegral(double a, double b, double c) {
  constexpr std::array kNodes{0.991455371120813, 0.949107912342759, 0.864864423359769, 0.741531185599394,
                              0.586087235467691, 0.405845151377397, 0.207784955007898, 0.0};
  constexpr std::array kWeights{0.022935322010529, 0.063092092629979, 0.104790010322250, 0.140653259715525,
                                0.169004726639267, 0.190350578064785, 0.204432940075298, 0.209482141084728};
  const double scale = pow(a * a * a * b * c, 0.4);
  const auto integrand = [&](double x) {
    const double lambda = scale * x * x * x / square(1 - x), slope = scale * x * x * (3 - x) / pow(1 - x, 3);
    return slope * a * b * c /
           ((a * a + lambda) * sqrt((a * a + lambda) * (b * b + lambda) * (c * c + lambda)));
  };
  double sum = 0;
  for (size_t i = 0; i < kNodes.size(); ++i) {
    const double pair = integrand((1 - kNodes[i]) / 2) + integrand((1 + kNodes[i]) / 2);
    sum += kWeights[i] * pair / (kNodes[i] == 0 ? 4 : 2);
  }
  return sum;
}

}  // namespace

MassPart primitiveMass(GeomType type, const Vec3d& size, bool shell) {
  switch (type) {
    case GeomType::Sphere:
      return sphere(size.x, shell);
    case GeomType::Capsule:
      return capsule(size.x, size.y, shell);
    case GeomType::Ellipsoid:
      return shell ? ellipsoidShell(size) : solidEllipsoid(size);
    case GeomType::Cylinder:
      return cylinder(size.x, size.y, shell);
    case GeomType::Box:
    case GeomType::HeightField:
      return box(size, shell);
    default:
      return {};
  }
}

void setVirtualInertia(GeomType type, const Vec3d& size, FluidShape& fluid) {
  const Vec3d axes = type == GeomType::Sphere     ? Vec3d{size.x, size.x, size.x}
                     : type == GeomType::Capsule  ? Vec3d{size.x, size.x, size.x + size.y}
                     : type == GeomType::Cylinder ? Vec3d{size.x, size.x, size.y}
                                                  : size;
  const double volume = solidEllipsoid(axes).mass;
  Vec3d kappa{};
  for (int i = 0; i < 3; ++i) kappa[i] = addedMassIntegral(axes[i], axes[(i + 1) % 3], axes[(i + 2) % 3]);
  for (int i = 0; i < 3; ++i) {
    const int j = (i + 1) % 3, k = (i + 2) % 3;
    const double difference = square(axes[j]) - square(axes[k]), sum = square(axes[j]) + square(axes[k]);
    const double divisor = abs(2 * difference + sum * (kappa[j] - kappa[k]));
    fluid.virtualMass[i] = volume * kappa[i] / std::max(kNegligible, 2 - kappa[i]);
    fluid.virtualInertia[i] =
        volume / 5 * square(difference) * abs(kappa[k] - kappa[j]) / std::max(kNegligible, divisor);
  }
}

}  // namespace kinegraph::mjcf
