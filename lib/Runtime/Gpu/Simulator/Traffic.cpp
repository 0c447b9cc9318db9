//===- Traffic.cpp - Counting accesses of global memory -------------------===//

#include "Runtime/Gpu/Simulator/Traffic.h"

#include <algorithm>

using namespace tensor_opt::runtime::simulator;

static constexpr uintptr_t kSectorBytes = 32;

void Traffic::add(int lane, Access access, uintptr_t address, size_t bytes) {
  size_t first = size_t(access.site) * kWarpSize;
  if (visits.size() <= first)
    visits.resize(first + kWarpSize);
  uint32_t time = visits[first + lane]++;
  bool writes = access.kind != Access::Read;
  for (uintptr_t sector = address / kSectorBytes;
       sector * kSectorBytes < address + bytes; ++sector)
    touched.emplace_back(writes, access.site, time, sector);
  (writes ? stores : loads).bytes += bytes;
}

void Traffic::endBlock() {
  for (auto &sectors : inBlock)
    sectors.clear();
}

void Traffic::endRequests() {
  std::sort(touched.begin(), touched.end());
  touched.erase(std::unique(touched.begin(), touched.end()), touched.end());
  std::optional<std::pair<uint32_t, uint32_t>> last;
  for (auto [writes, site, time, sector] : touched) {
    Totals &totals = writes ? stores : loads;
    ++totals.transactions;
    totals.sectors += inBlock[writes].insert(sector).second;
    if (last == std::pair(site, time))
      continue;
    ++totals.requests;
    last = {site, time};
    std::fill_n(&visits[size_t(site) * kWarpSize], kWarpSize, 0);
  }
  touched.clear();
}
