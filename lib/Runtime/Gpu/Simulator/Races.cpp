//===- Races.cpp - Accesses of shared memory that nothing orders ----------===//

#include "Runtime/Gpu/Simulator/Races.h"

#include <cstring>

using namespace tensor_opt::runtime::simulator;

std::optional<std::string> Races::add(int thread, Access::Kind kind,
                                      size_t offset, size_t count) {
  for (Byte &byte : std::span(bytes).subspan(offset, count)) {
    if (byte.interval != interval) {
      byte.interval = interval;
      std::memset(byte.threads, kNobody, sizeof(byte.threads));
    }
    for (Access::Kind earlier : {Access::Read, Access::Write, Access::Update}) {
      auto [first, second] = byte.threads[earlier];
      int other = first == thread ? second : first;
      if (other != kNobody && (earlier != kind || kind == Access::Write))
        return "thread " + std::to_string(other) +
               (earlier == Access::Read ? " reads" : " writes");
    }
    auto &[first, second] = byte.threads[kind];
    if (first != thread)
      (first == kNobody ? first : second) = int16_t(thread);
  }
  return std::nullopt;
}
