//===- SimulatorTest.cpp - What the simulator catches and counts ----------===//

#include "Target/GPU/Loader/Program.h"

#include "CodeGen/CodeGen.h"
#include "Compiler/Pipelines.h"
#include "Runtime/Gpu/Simulator/Simulator.h"
#include "Target/GPU/Loader/Memory.h"
#include "Target/GPU/Passes.h"
#include "Testing.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Parser/Parser.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"

using namespace mlir;
using namespace mlir::topt;
using namespace tensor_opt::testing;
using ::testing::HasSubstr;

namespace {

struct Simulator : ::testing::Test {
  /// Runs `body` on %x, which holds `x`, and gives the fault if there is one.
  std::string launch(StringRef body, int64_t threads = 64, int64_t blocks = 1,
                     int64_t sharedWords = 64) {
    DialectRegistry registry;
    registerInputDialects(registry);
    registry.insert<gpu::GPUDialect>();
    registerLLVMTranslations(registry);
    registerNVVMDialectTranslation(registry);
    MLIRContext context(registry, MLIRContext::Threading::DISABLED);
    PassManager pm(&context);
    addGpuLowering(pm);

    std::string text = llvm::formatv(R"(
      !global = memref<64xi32>
      !shared = memref<{0}xi32, #gpu.address_space<workgroup>>
      func.func @main() {{ return }
      gpu.module @kernels {{
        gpu.func @k(%x: !global) workgroup(%s: !shared) kernel {{
          %c1 = arith.constant 1 : index
          %c8 = arith.constant 8 : index
          %one = arith.constant 1 : i32
          %width = arith.constant 32 : i32
          %t = gpu.thread_id x
          %isFirst = arith.cmpi ult, %t, %c8 : index
          {1}
          gpu.return
        }
      })",
                                     sharedWords, body);
    auto module = parseSourceString<ModuleOp>(text, &context);
    if (!module || failed(pm.run(*module)))
      return "the test's kernel is wrong";
    DeviceView view{tensor_opt::runtime::getSimulator(), /*isSimulated=*/true};
    SmallVector<std::string> parts;
    cantFail(
        compileProgram(*module, view, /*verify=*/true, [&](StringRef part) {
          parts.emplace_back(part);
          return llvm::Error::success();
        }));
    auto program =
        valueOf(loadProgram(llvm::to_vector_of<StringRef>(parts), view));
    return messageOf(tensor_opt::toError(
        program->kernels->run({{{0, blocks, threads, 0, 1}},
                               {reinterpret_cast<uintptr_t>(x.data())}})));
  }

  alignas(64) std::array<int32_t, 64> x{};
};

} // namespace

static std::string passToNeighbour(StringRef barrier) {
  return llvm::formatv(R"(
    %mine = arith.index_cast %t : index to i32
    memref.store %mine, %s[%t] : !shared
    {0}
    %c63 = arith.constant 63 : index
    %other = arith.subi %c63, %t : index
    %theirs = memref.load %s[%other] : !shared
    memref.store %theirs, %x[%t] : !global)",
                       barrier);
}

TEST_F(Simulator, ABarrierOrdersSharedMemory) {
  ASSERT_EQ(launch(passToNeighbour("gpu.barrier")), "");
  EXPECT_EQ(x[0], 63);
  EXPECT_EQ(x[63], 0);
  EXPECT_THAT(
      launch(passToNeighbour("")),
      ::testing::ContainsRegex("race: thread [0-9]+ writes 4 bytes at offset "
                               "[0-9]+ of a shared buffer of 256 bytes, which "
                               "thread [0-9]+ reads with no barrier between"));
}

TEST_F(Simulator, ShufflesStayInTheirWarp) {
  ASSERT_EQ(launch(R"(
    %mine = arith.index_cast %t : index to i32
    %below, %isValid = gpu.shuffle up %mine, %one, %width : i32
    %got = arith.select %isValid, %below, %width : i32
    memref.store %got, %x[%t] : !global)"),
            "");
  EXPECT_THAT((std::array{x[0], x[1], x[31], x[32], x[33]}),
              ::testing::ElementsAre(32, 0, 30, 32, 32));
}

TEST_F(Simulator, ReportsAccessesOutOfBounds) {
  EXPECT_EQ(launch(R"(
    %next = arith.addi %t, %c1 : index
    memref.store %one, %x[%next] : !global)"),
            "gpu-sim: kernel k: block 0: out of bounds: thread 63 writes 4 "
            "bytes at offset 256 of a global buffer of 256 bytes");
  EXPECT_THAT(launch(passToNeighbour("gpu.barrier"), 64, 1, 63),
              HasSubstr("offset 252 of a shared buffer of 252 bytes"));
}

TEST_F(Simulator, ReportsMisalignedAccesses) {
  EXPECT_THAT(launch(R"(
    %v = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>
    vector.store %v, %x[%t] {alignment = 16} : !global, vector<4xi32>)",
                     2),
              HasSubstr("misaligned access: thread 1 writes 16 bytes"));
}

TEST_F(Simulator, ReportsDivergence) {
  EXPECT_THAT(launch("scf.if %isFirst { gpu.barrier }"),
              HasSubstr("divergent barrier: thread 0 waits at the barrier at "
                        "site 0, but thread 8 has ended"));
  EXPECT_THAT(launch(R"(
    scf.if %isFirst {
      %got, %isValid = gpu.shuffle xor %one, %one, %width : i32
      memref.store %got, %x[%t] : !global
    })"),
              HasSubstr("divergent warp"));
}

TEST_F(Simulator, ReportsLaunchesPastTheLimits) {
  EXPECT_THAT(launch("", 1025), HasSubstr("it has 1025 threads in a block"));
  EXPECT_THAT(launch("", 32, 0), HasSubstr("it has 0 blocks"));
  EXPECT_THAT(launch("", 32, 1LL << 31), HasSubstr("2147483648 blocks"));
  EXPECT_THAT(launch(passToNeighbour("gpu.barrier"), 64, 1, 12289),
              HasSubstr("it has 49156 bytes of shared memory"));
}

TEST_F(Simulator, CountsTheSectorsOfEachRequest) {
  tensor_opt::runtime::simulator::Recording recording;
  ASSERT_EQ(launch(R"(
    %apart = arith.muli %t, %c8 : index
    %value = memref.load %x[%apart] : !global
    memref.store %value, %x[%t] : !global)",
                   8, 3),
            "");
  EXPECT_THAT(
      recording.launches,
      HasSubstr(
          R"("load_requests": 3, "load_transactions": 24, )"
          R"("load_sectors": 24, "load_bytes": 96, "store_requests": 3, )"
          R"("store_transactions": 3, "store_sectors": 3, "store_bytes": 96)"));
}
