//===- FftTables.h - What Fourier transforms keep between calls -----------===//

#ifndef TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTTABLES_H
#define TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTTABLES_H

#include "Runtime/Library/Vector/Lanes.h"

#include <algorithm>
#include <bit>
#include <complex>
#include <functional>
#include <list>
#include <memory>
#include <mutex>
#include <numbers>
#include <vector>

namespace tensor_opt::runtime::TOPT_LANES {

/// exp(-2 pi i k / period), as the product of entries of two short tables.
template <typename T>
class UnitRoots {
public:
  explicit UnitRoots(int64_t period)
      : shift(static_cast<int>(std::bit_width<uint64_t>(period) + 1) / 2) {
    auto exact = [&](int64_t k) {
      return std::polar(1.0L,
                        -2 * std::numbers::pi_v<long double> * k / period);
    };
    for (int64_t k = 0; k < int64_t{1} << shift; ++k) {
      fine.emplace_back(exact(k));
      coarse.emplace_back(exact(k << shift));
    }
  }

  std::complex<T> operator()(int64_t k) const {
    return coarse[k >> shift] * fine[k & (std::ssize(fine) - 1)];
  }

private:
  int shift;
  std::vector<std::complex<T>> coarse, fine;
};

enum class TableKind : uint8_t {
  Roots,
  FoldWeights,
  OddWeights,
  Chirp,
  ComplexPlan,
  RealPlan,
};

template <typename T>
size_t countBytes(const std::vector<T> &table) {
  return table.size() * sizeof(T);
}

/// A table costs as much as a transform, so the most recent ones are kept.
template <typename Table>
std::shared_ptr<const Table> getTable(TableKind kind, int64_t length,
                                      const std::function<Table()> &make) {
  constexpr size_t mostTables = 32, mostBytes = 32 << 20;
  struct Entry {
    std::pair<TableKind, int64_t> key;
    std::shared_ptr<const Table> table;
  };
  static std::mutex mutex;
  static std::list<Entry> kept;
  std::pair key(kind, length);
  {
    std::scoped_lock lock(mutex);
    auto found = std::ranges::find(kept, key, &Entry::key);
    if (found != kept.end()) {
      kept.splice(kept.begin(), kept, found);
      return found->table;
    }
  }
  auto table = std::make_shared<const Table>(make());
  std::scoped_lock lock(mutex);
  kept.push_front({key, table});
  size_t tables = 0, bytes = 0;
  kept.remove_if([&](const Entry &entry) {
    bytes += countBytes(*entry.table);
    return ++tables > mostTables || bytes > mostBytes;
  });
  return table;
}

} // namespace tensor_opt::runtime::TOPT_LANES

#endif // TENSOROPT_RUNTIME_LIBRARY_VECTOR_FFTTABLES_H
