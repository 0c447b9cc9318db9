//===- Machine.h - How much of the machine this process may use -----------===//

#ifndef TENSOROPT_RUNTIME_MACHINE_H
#define TENSOROPT_RUNTIME_MACHINE_H

#include <cstdint>
#include <optional>
#include <string>

namespace tensor_opt::runtime {

/// What a container allows.
struct CgroupLimits {
  std::optional<int64_t> cpus;
  std::optional<int64_t> memoryBytes;
};

/// The tightest limits on the cgroups listed in the file `membership` and on
/// their ancestors, in version 1 or 2 of the hierarchy under `mount`.
CgroupLimits
readCgroupLimits(const std::string &membership = "/proc/self/cgroup",
                 const std::string &mount = "/sys/fs/cgroup");

/// The number of CPUs in the affinity mask, or the container's quota if lower.
int getDefaultThreadCount();

/// The bytes of memory and swap, or the container's limit if lower.
int64_t getMemoryLimit();

} // namespace tensor_opt::runtime

#endif // TENSOROPT_RUNTIME_MACHINE_H
