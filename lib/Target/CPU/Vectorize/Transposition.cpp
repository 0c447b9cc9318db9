//===- Transposition.cpp - Loops that walk along a row in each lane -------===//
//
// When each lane has a row of its own, a step of an inner loop would gather a
// column. So the loop runs in blocks: a stretch of every row is transposed into
// a tile on the stack, the body works on the tile, and what it stored there is
// transposed back. The body is emitted once, whatever the size of a block.
//
//===----------------------------------------------------------------------===//

#include "Target/CPU/Vectorize/Step.h"

namespace mlir::topt::vectorize {

/// Hardware prefetchers follow fewer streams than a step has rows.
static constexpr int64_t kLinesAhead = 2;

/// Accesses that between them cover a row, `fields` elements an iteration.
struct Step::Stream {
  int64_t getFields() const { return std::abs(pace); }
  Type getElementType() const { return getElementTypeOrSelf(buffer); }

  Value buffer;
  /// The index of the lowest field in iteration 0.
  LinearForm origin;
  /// What the index gains from an iteration, and from a lane.
  int64_t pace, laneStride;
  /// Each access with its field.
  SmallVector<std::pair<Access, int64_t>> accesses;
  bool isStored = false;
  Value tile;
  Scalar originIndex;
  int64_t prefetchOffset = 0;
};

SmallVector<Step::Stream, 0> Step::findStreams(scf::ForOp loop) {
  SmallVector<Access> all = getAccesses(loop);
  SmallVector<Stream, 0> streams;
  for (const Access &access : all) {
    Stride stride = analysis.getStride(access.index);
    if (access.op->getParentOp() != loop || !stride ||
        std::abs(*stride) <= e.target.maxShuffledStride ||
        analysis.isPrivate(access.buffer) ||
        !loop.isDefinedOutsideOfLoop(access.buffer))
      continue;
    LinearForm form = LinearForm::of(access.index);
    int64_t pace = form.terms.lookup(loop.getInductionVar());
    form.terms.erase(loop.getInductionVar());
    auto isKnown = [&](const auto &term) {
      return loop.isDefinedOutsideOfLoop(term.first) &&
             !analysis.isVarying(term.first);
    };
    if (pace == 0 || std::abs(pace) > e.target.maxShuffledStride ||
        !llvm::all_of(form.terms, isKnown))
      continue;

    // While they are collected, fields count from the first access.
    auto *stream = llvm::find_if(streams, [&](const Stream &other) {
      std::optional<int64_t> offset = form.getOffsetFrom(other.origin);
      return other.buffer == access.buffer && other.pace == pace && offset &&
             std::abs(*offset) < other.getFields();
    });
    if (stream == streams.end())
      stream =
          &streams.emplace_back(Stream{access.buffer, form, pace, *stride});
    stream->accesses.push_back({access, *form.getOffsetFrom(stream->origin)});
    stream->isStored |= access.isStore();
  }

  auto isUnfit = [&](Stream &stream) {
    int64_t lowest =
        *llvm::min_element(llvm::make_second_range(stream.accesses));
    stream.origin.constant += lowest;
    uint64_t covered = 0;
    for (auto &[access, field] : stream.accesses) {
      field -= lowest;
      covered |= uint64_t(1) << field;
    }
    // Tiles reorder a stream's accesses with all others in the loop.
    int64_t involved = llvm::count_if(all, [&](const Access &other) {
      return mayAlias(other.buffer, stream.buffer) &&
             (stream.isStored || other.isStore());
    });
    return covered != llvm::maskTrailingOnes<uint64_t>(stream.getFields()) ||
           involved > (stream.isStored ? std::ssize(stream.accesses) : 0);
  };
  SmallVector<Stream, 0> fit;
  for (Stream &stream : streams)
    if (!isUnfit(stream))
      fit.push_back(std::move(stream));
  return fit;
}

/// Copies, between the rows and the tile, what `count` iterations from `first`
/// on access. `isWhole` promises that this is a whole number of chunks.
void Step::transfer(const Stream &stream, Scalar first, Scalar count,
                    bool isWhole, bool toTile) {
  int64_t width = layout.getWidth();
  int64_t chunk = getChunkSize(stream.buffer);
  // More rows at once than eight would overflow a set of the cache.
  int64_t rows =
      std::clamp<int64_t>(layout.partLanes, chunk, std::max<int64_t>(chunk, 8));

  Value buffer = getScalar(stream.buffer);
  Scalar lowest = stream.pace > 0 ? first : first + count - 1;
  Scalar start = stream.originIndex + lowest * stream.pace;
  Scalar columns = count * stream.getFields();
  Scalar chunked = isWhole ? columns : columns & -chunk;
  auto getRowStart = [&](Scalar lane) {
    return start + getStandIn(lane) * stream.laneStride;
  };
  Scalar lanes = active && !toTile ? active : e.index(width);

  auto transferRows = [&](Scalar lane) {
    auto starts = llvm::map_to_vector<4>(
        llvm::seq(rows), [&](int64_t row) { return getRowStart(lane + row); });
    if (stream.prefetchOffset)
      for (Scalar row : starts)
        memref::PrefetchOp::create(
            e, buffer, ValueRange(row + stream.prefetchOffset), stream.isStored,
            /*localityHint=*/3, /*isDataCache=*/true);
    auto transferChunks = [&](Scalar column) {
      auto inRows = llvm::map_to_vector<4>(
          starts, [&](Scalar row) { return row + column; });
      Scalar inTile = column * width + lane;
      Scalars vectors;
      if (toTile)
        vectors = e.loadColumns(buffer, inRows, chunk);
      for (int64_t i : llvm::seq(chunk)) {
        if (toTile)
          e.store(stream.tile, inTile + i * width, vectors[i]);
        else
          vectors.push_back(e.load(stream.tile, inTile + i * width, rows));
      }
      if (!toTile)
        e.storeColumns(buffer, inRows, vectors);
    };
    e.loop(0, chunked, transferChunks, chunk);
  };
  e.loop(0, lanes, transferRows, rows);
  if (isWhole)
    return;

  e.loop(chunked, columns, [&](Scalar column) {
    e.loop(0, lanes, [&](Scalar lane) {
      Scalar inRow = getRowStart(lane) + column, inTile = column * width + lane;
      if (toTile)
        e.write(stream.tile, inTile, e.read(buffer, inRow));
      else
        e.write(buffer, inRow, e.read(stream.tile, inTile));
    });
  });
}

/// Whether the body reads a field of `stream` before it has written it.
static bool readsOldValues(ArrayRef<std::pair<Access, int64_t>> accesses) {
  uint64_t written = 0;
  for (auto &[access, field] : accesses) {
    if (access.isStore())
      written |= uint64_t(1) << field;
    else if (!(written >> field & 1))
      return true;
  }
  return false;
}

/// A block takes one line of each row. Rows a power of two apart compete for
/// the same sets of the cache, so a line must be used up while it is there.
bool Step::emitTransposed(scf::ForOp loop) {
  if (!predicate.empty() || loop.getConstantStep() != 1 ||
      loop.getUnsignedCmp() || !loop.getInductionVar().getType().isIndex())
    return false;
  SmallVector<Stream, 0> streams = findStreams(loop);
  std::optional<int64_t> trips =
      getDistance(loop.getLowerBound(), loop.getUpperBound());
  llvm::erase_if(streams, [&](const Stream &stream) {
    return trips && *trips * stream.getFields() < getChunkSize(stream.buffer);
  });
  if (streams.empty())
    return false;

  int64_t block = 1;
  for (const Stream &stream : streams) {
    int64_t bits = getBitWidth(stream.getElementType());
    block = std::max<int64_t>(block,
                              llvm::PowerOf2Ceil(CpuModel::kLineBytes * 8 /
                                                 (bits * stream.getFields())));
  }
  block = std::min(block, trips.value_or(block));
  for (Stream &stream : streams) {
    stream.tile = e.scratch(block * stream.getFields() * layout.getWidth(),
                            stream.getElementType());
    int64_t ahead = kLinesAhead * CpuModel::kLineBytes * 8 /
                    getBitWidth(stream.getElementType());
    if (!trips || *trips * stream.getFields() > 2 * ahead)
      stream.prefetchOffset = stream.pace > 0 ? ahead : -ahead;
    stream.originIndex = e.index(stream.origin.constant);
    for (auto [term, factor] : stream.origin.terms)
      stream.originIndex = stream.originIndex + getScalar(term) * factor;
  }
  auto isWhole = [&](const Stream &stream) {
    int64_t chunk = getChunkSize(stream.buffer);
    if (trips)
      return *trips * stream.getFields() % chunk == 0;
    return isMultipleOf(loop.getLowerBound(), chunk) &&
           isMultipleOf(loop.getUpperBound(), chunk);
  };

  Scalar begin = getScalar(loop.getLowerBound());
  Scalar total =
      trips ? e.index(*trips) : getScalar(loop.getUpperBound()) - begin;
  ValueRange carried = loop.getRegionIterArgs();
  auto emitIterations = [&](Scalar done, const Scalars &before) {
    Scalar first = begin + done;
    Scalar count = trips && *trips % block == 0 ? e.index(block)
                                                : minimum(total - done, block);
    for (const Stream &stream : streams)
      if (readsOldValues(stream.accesses))
        transfer(stream, first, count, isWhole(stream), /*toTile=*/true);
    Scalars after =
        e.foldAll(0, count, before, [&](Scalar i, const Scalars &now) {
          scalars.map(loop.getInductionVar(), Value(first + i));
          unpack(toValues(now), carried);
          for (const Stream &stream : streams) {
            Scalar column =
                (stream.pace > 0 ? i : count - 1 - i) * stream.getFields();
            for (auto &[access, field] : stream.accesses)
              staged[access.op] = {stream.tile, 1,
                                   (column + field) * layout.getWidth()};
          }
          emitBlock(*loop.getBody());
          return pack(loop.getYieldedValues(), carried);
        });
    for (const Stream &stream : streams)
      if (stream.isStored)
        transfer(stream, first, count, isWhole(stream), /*toTile=*/false);
    return after;
  };
  unpack(toValues(e.foldAll(0, total, pack(loop.getInitArgs(), carried),
                            emitIterations, block)),
         loop.getResults());
  return true;
}

} // namespace mlir::topt::vectorize
