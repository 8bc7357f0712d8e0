// How passing masses wear down a wide binary star. The same code runs on the GPU and on the CPU.
//
// Units are parsecs (pc), solar masses and millions of years (Myr). 1 pc/Myr is about 1 km/s.
//
// A binary is two stars of equal mass on a Kepler orbit, known by its semi-major axis and its
// eccentricity. Perturbers are point masses with isotropic, Maxwellian velocities. In each step:
//
//  1. The number of perturbers that pass within kReach semi-major axes is drawn from a Poisson
//     distribution. Those further out pull both stars almost alike, and are ignored.
//  2. Each finds the binary at a random time in its orbit, independent of the encounter before.
//     Kepler's equation turns that time into a separation and a relative velocity.
//  3. It is gone long before the stars have moved, so it flies straight and only changes their
//     velocities: the impulse approximation.
//  4. The new energy and angular momentum give the new semi-major axis and eccentricity. The pair
//     is broken if it is unbound, or so wide that the Galaxy's tide would pull it apart.
#pragma once

#include <cmath>
#include <cstdint>

#include "common/host_device.h"
#include "encounters/random.h"
#include "encounters/vec3.h"

namespace samples {

constexpr double kPi = 3.141592653589793;  // NOLINT(modernize-use-std-numbers): kernels are C++17
constexpr double kGravity = 4.4985e-3;     // pc^3 / (solar mass Myr^2)
constexpr double kBinaryMass = 1.0;        // Both stars together.
constexpr double kBinaryGm = kGravity * kBinaryMass;
constexpr double kTidalLimit = 1.0;  // The largest semi-major axis that survives.
constexpr double kReach = 5.0;
constexpr double kStepMyr = 10.0;
// On a radial orbit the separation would pass through zero, and the velocity through infinity.
constexpr double kMaxEccentricity = 0.999999;

struct Perturbers {
  double mass;
  double number_density;  // Per cubic parsec.
  double dispersion;      // Of each component of the velocity relative to the binary.
};

enum class Fate : std::uint8_t { bound, broken };

struct Binary {
  double semi_major_axis = 0;
  double eccentricity = 0;
  Random random;
  std::uint64_t encounters = 0;
  Fate fate = Fate::bound;
};

// One star as seen from the other.
struct Motion {
  Vec3 separation;
  Vec3 velocity;
};

// A perturber's straight path, with the binary's centre of mass as the origin.
struct Flyby {
  Vec3 direction;
  Vec3 closest_point;
  double speed;
};

// Solves Kepler's equation, mean_anomaly = E - e sin E, for E. Starting from pi, Newton's method
// converges for every bound orbit.
HOST_DEVICE inline double eccentric_anomaly(double mean_anomaly, double eccentricity) {
  constexpr int kMaxIterations = 40;
  double anomaly = kPi;
  for (int i = 0; i < kMaxIterations; ++i) {
    const double correction = (anomaly - eccentricity * std::sin(anomaly) - mean_anomaly) /
                              (1 - eccentricity * std::cos(anomaly));
    anomaly -= correction;
    if (std::fabs(correction) < 1e-10) {
      break;
    }
  }
  return anomaly;
}

// The orbit can lie in the xy plane because perturbers come from all directions alike.
HOST_DEVICE inline Motion motion_at(const Binary& binary, double mean_anomaly) {
  const double a = binary.semi_major_axis;
  const double e = binary.eccentricity;
  const double anomaly = eccentric_anomaly(mean_anomaly, e);
  const double cosine = std::cos(anomaly);
  const double sine = std::sin(anomaly);
  const double axis_ratio = std::sqrt(1 - e * e);
  const double speed_scale = std::sqrt(kBinaryGm / a) / (1 - e * cosine);
  return {a * Vec3{cosine - e, axis_ratio * sine, 0},
          speed_scale * Vec3{-sine, axis_ratio * cosine, 0}};
}

HOST_DEVICE inline Flyby draw_flyby(Random& random, double max_distance, double dispersion) {
  const double cos_polar = 2 * random.uniform() - 1;
  const double sin_polar = std::sqrt(1 - cos_polar * cos_polar);
  const double azimuth = 2 * kPi * random.uniform();
  const Vec3 direction{sin_polar * std::cos(azimuth), sin_polar * std::sin(azimuth), cos_polar};

  // The path crosses a disc that faces it, at any point of the disc with equal chance.
  const Vec3 disc_x{-std::sin(azimuth), std::cos(azimuth), 0};
  const Vec3 disc_y = cross(direction, disc_x);
  const double distance = max_distance * std::sqrt(random.uniform());
  const double angle = 2 * kPi * random.uniform();
  const Vec3 closest_point = distance * (std::cos(angle) * disc_x + std::sin(angle) * disc_y);

  // Fast perturbers arrive more often. Weighting the Maxwellian by speed makes v^2 / (2 sigma^2)
  // the sum of two exponential variables.
  const double first = random.exponential();
  const double second = random.exponential();
  return {direction, closest_point, dispersion * std::sqrt(2 * (first + second))};
}

// The velocity that a star gains: 2GM / (bv) towards a path that passes at distance b.
HOST_DEVICE inline Vec3 kick(Vec3 star, const Flyby& flyby, double perturber_mass) {
  const Vec3 to_path = flyby.closest_point - star + dot(star, flyby.direction) * flyby.direction;
  // A path closer than this would be bent by over 90 degrees, so the kick stops growing there.
  const double bending_distance =
      kGravity * (perturber_mass + kBinaryMass / 2) / (flyby.speed * flyby.speed);
  const double softened_square = dot(to_path, to_path) + bending_distance * bending_distance;
  return 2 * kGravity * perturber_mass / (flyby.speed * softened_square) * to_path;
}

// A broken binary keeps the elements of its last bound orbit.
HOST_DEVICE inline void set_orbit(Binary& binary, const Motion& motion) {
  const double energy = dot(motion.velocity, motion.velocity) / 2 -
                        kBinaryGm / std::sqrt(dot(motion.separation, motion.separation));
  if (energy >= -kBinaryGm / (2 * kTidalLimit)) {
    binary.fate = Fate::broken;
    return;
  }
  binary.semi_major_axis = -kBinaryGm / (2 * energy);
  const Vec3 momentum = cross(motion.separation, motion.velocity);
  const double e_squared = 1 - dot(momentum, momentum) / (kBinaryGm * binary.semi_major_axis);
  // Rounding can make e_squared slightly negative for a circular orbit.
  binary.eccentricity = std::fmin(std::sqrt(std::fmax(e_squared, 0.0)), kMaxEccentricity);
}

HOST_DEVICE inline void apply_encounter(Binary& binary, const Perturbers& perturbers,
                                        double max_distance) {
  Motion motion = motion_at(binary, 2 * kPi * binary.random.uniform());
  const Flyby flyby = draw_flyby(binary.random, max_distance, perturbers.dispersion);
  // Only the difference between the two kicks changes the orbit.
  motion.velocity = motion.velocity + kick(0.5 * motion.separation, flyby, perturbers.mass) -
                    kick(-0.5 * motion.separation, flyby, perturbers.mass);
  set_orbit(binary, motion);
  ++binary.encounters;
}

// Advances `binary` by `steps` steps of kStepMyr, or until it breaks.
HOST_DEVICE inline void evolve(Binary& binary, const Perturbers& perturbers, int steps) {
  const double mean_speed = std::sqrt(8 / kPi) * perturbers.dispersion;
  for (int step = 0; step < steps && binary.fate == Fate::bound; ++step) {
    const double max_distance = kReach * binary.semi_major_axis;
    const double swept_volume = kPi * max_distance * max_distance * mean_speed * kStepMyr;
    const int count = binary.random.poisson(perturbers.number_density * swept_volume);
    for (int i = 0; i < count && binary.fate == Fate::bound; ++i) {
      apply_encounter(binary, perturbers, max_distance);
    }
  }
}

}  // namespace samples
