//===- RegisterTile.h - The block of a product that stays in registers ----===//

#ifndef TENSOROPT_TARGET_CPU_SCHEDULE_REGISTERTILE_H
#define TENSOROPT_TARGET_CPU_SCHEDULE_REGISTERTILE_H

#include "Kernels/Analysis/StageInfo.h"
#include "Target/CPU/Model.h"

namespace mlir::topt::cpu {

struct RegisterTile {
  int64_t rows, columns;
  /// The elements of one register.
  int64_t lanes;
  /// To cover the whole block for one term, in vector operations.
  double cost;

  /// The cheapest way to cover a block of `rows` by `columns` results.
  static RegisterTile choose(const StageInfo &stage, int64_t rows,
                             int64_t columns, const CpuModel &target);
};

/// Of the panels in which its column operand lies, or 0 if it does not.
int64_t getPanelWidth(const StageInfo &stage);

/// Whether its last loop would leave vectors idle, so that a panel runs on into
/// the next loop of columns, however the operand lies.
bool gathersColumns(const StageInfo &stage);
/// Whether a panel runs on from one short row of an image into the next.
bool joinsColumns(const StageInfo &stage);

/// The bytes of an element of the result.
int64_t getElementBytes(const StageInfo &stage);
/// The same for what `read` reads.
int64_t getElementBytes(const Access &read);

bool isOnMatrixUnit(const StageInfo &stage);
/// The multiple of which every span of its last loop must be.
int64_t getTermGranule(const StageInfo &stage);

/// For a tile. Few rows wait for memory, which gives long stretches faster.
int64_t getLeastColumns(const StageInfo &stage, const CpuModel &target);

/// How many terms are summed at a time: the rows of a register tile then stay
/// in the first cache.
int64_t getTermBlock(const StageInfo &stage, const CpuModel &target);

/// How many columns of `terms` terms are packed at a time, to stay in the
/// second cache.
int64_t getColumnBlock(const StageInfo &stage, int64_t terms,
                       const CpuModel &target);

} // namespace mlir::topt::cpu

#endif // TENSOROPT_TARGET_CPU_SCHEDULE_REGISTERTILE_H
