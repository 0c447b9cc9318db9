//===- Machine.cpp - How much of the machine this process may use ---------===//

#include "Runtime/Machine.h"

#include <algorithm>
#include <fstream>

#include <sched.h>
#include <sys/sysinfo.h>

using namespace tensor_opt;
using namespace tensor_opt::runtime;

/// The number at `position` in a file. "max" and -1 mean that there is none.
static std::optional<int64_t> readPositive(const std::string &path,
                                           int position = 0) {
  std::ifstream file(path);
  int64_t value = 0;
  for (int i = 0; i <= position; ++i)
    file >> value;
  if (!file || value <= 0)
    return std::nullopt;
  return value;
}

static std::optional<int64_t> countCpus(std::optional<int64_t> quota,
                                        std::optional<int64_t> period) {
  if (!quota || !period)
    return std::nullopt;
  return (*quota - 1) / *period + 1;
}

static void tighten(std::optional<int64_t> &limit,
                    std::optional<int64_t> other) {
  if (other && (!limit || *other < *limit))
    limit = other;
}

/// Each file belongs to one version and controller, and is absent elsewhere.
static void readGroup(const std::string &group, CgroupLimits &limits) {
  tighten(limits.cpus, countCpus(readPositive(group + "/cpu.max"),
                                 readPositive(group + "/cpu.max", 1)));
  tighten(limits.cpus, countCpus(readPositive(group + "/cpu.cfs_quota_us"),
                                 readPositive(group + "/cpu.cfs_period_us")));
  tighten(limits.memoryBytes, readPositive(group + "/memory.max"));
  tighten(limits.memoryBytes, readPositive(group + "/memory.limit_in_bytes"));
}

CgroupLimits runtime::readCgroupLimits(const std::string &membership,
                                       const std::string &mount) {
  CgroupLimits limits;
  std::ifstream file(membership);
  std::string id, controllers, path;
  while (std::getline(file, id, ':') && std::getline(file, controllers, ':') &&
         std::getline(file, path)) {
    if (!controllers.empty() && controllers != "memory" &&
        ("," + controllers + ",").find(",cpu,") == std::string::npos)
      continue;
    std::string hierarchy = mount + "/" + controllers;
    // A container often has its own group mounted as the root.
    readGroup(hierarchy, limits);
    for (; path.size() > 1 && path[0] == '/'; path.resize(path.rfind('/')))
      readGroup(hierarchy + path, limits);
  }
  return limits;
}

static const CgroupLimits &getOwnLimits() {
  static const CgroupLimits limits = readCgroupLimits();
  return limits;
}

int runtime::getDefaultThreadCount() {
  cpu_set_t mask;
  int64_t cpus = sched_getaffinity(0, sizeof(mask), &mask) == 0
                     ? CPU_COUNT(&mask)
                     : get_nprocs();
  return int(std::min(cpus, getOwnLimits().cpus.value_or(cpus)));
}

int64_t runtime::getMemoryLimit() {
  static const int64_t limit = [] {
    int64_t bytes = INT64_MAX;
    if (struct sysinfo info; sysinfo(&info) == 0)
      bytes = int64_t(info.totalram + info.totalswap) * info.mem_unit;
    return std::min(bytes, getOwnLimits().memoryBytes.value_or(bytes));
  }();
  return limit;
}
