//===- Passes.td - What the driver adds to the phases ------*- tablegen -*-===//

#ifndef TENSOROPT_COMPILER_PASSES_TD
#define TENSOROPT_COMPILER_PASSES_TD

include "mlir/Pass/PassBase.td"

class TextOption<string name, string argument, string description>
    : Option<name, argument, "std::string", "", description>;

def ModelName : TextOption<"model", "model", "The machine model, such as `avx2` or `gpu`">;
def TripleName : TextOption<"triple", "triple", "The CPU's triple, if one was named">;
def ChipName : TextOption<"chip", "chip", "The CPU or the GPU's architecture, if one was named">;
def Optimizes : Option<"optimize", "optimize", "bool", "true", "Without it, the plain path">;

def SetEstimates : Pass<"topt-set-estimates", "::mlir::ModuleOp"> {
  let summary = "Internal: gives open sizes the values to choose schedules for";
  let description = [{
    Writes `topt.estimates` on each public function that has a `?` in its arguments.
  }];
  let options = [TextOption<"estimates", "estimates", "As for the pipelines">];
}

def TakeSchedules : Pass<"topt-take-schedules", "::mlir::ModuleOp"> {
  let summary = "Internal: gives kernels the schedules that a file has for them";
  let description = [{
    An entry is found by the machine model and a hash of the kernel's content.
  }];
  let options = [ModelName, TextOption<"file", "file", "The file of schedules">];
  let dependentDialects = ["::mlir::topt::kernel::KernelDialect"];
}

def RecordTarget : Pass<"topt-record-target", "::mlir::ModuleOp"> {
  let summary = "Internal: writes on the module what its kernels were formed for";
  let description = [{
    With `resume`, the module must have `topt.target` already, with the same `model`
    and `optimize`. Any other option that is given replaces what it says.
  }];
  let options = [ModelName, TripleName, ChipName, Optimizes,
    Option<"threads", "threads", "int", "0", "The most threads of a call, if that was named">,
    Option<"resume", "resume", "bool", "false", "Whether an earlier pipeline formed the kernels">];
}

def DescribeTarget : Pass<"topt-describe-target", "::mlir::ModuleOp"> {
  let summary = "Internal: passes `topt.target` on to upstream's tools";
  let description = [{
    The triple becomes `llvm.target_triple`, the CPU each function's `target_cpu`, and
    a GPU's architecture an `#nvvm.target`. The threads give `topt.workspace_bytes`.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect", "::mlir::NVVM::NVVMDialect"];
}

def AddLineTables : Pass<"topt-add-line-tables", "::mlir::ModuleOp"> {
  let summary = "Internal: turns locations into what LLVM makes line tables of";
  let description = [{
    Each function gets a `#llvm.di_subprogram`. Each op keeps one place: where it was
    traced, or else its own line, or else that of the op around it.
  }];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

def Emit : Pass<"topt-emit", "::mlir::ModuleOp"> {
  let summary = "Internal: the pass behind `--emit`";
  let description = [{
    Runs what is left of a target's pipeline, prints the code or the schedules, and
    leaves the module empty. `topt.target` overrides its options. For a GPU, the code
    is that of the kernels.
  }];
  let options = [
    Option<"form", "form", "::mlir::topt::CodeForm", "CodeForm::Assembly", "What to print",
      [{::llvm::cl::values(clEnumValN(CodeForm::LLVM, "llvm", ""),
                           clEnumValN(CodeForm::Assembly, "asm", ""),
                           clEnumValN(CodeForm::Schedules, "schedules", ""))}]>,
    Option<"isGpu", "gpu", "bool", "false", "Whether the target is a GPU">,
    TripleName, ChipName, Optimizes,
    Option<"structure", "structure", "bool", "true", "As for the pipelines">,
    Option<"assumeFinite", "assume-finite", "bool", "false", "As for the pipelines">,
    TextOption<"schedules", "schedules", "As for the pipelines">,
    TextOption<"estimates", "estimates", "As for the pipelines">,
    Option<"lineTables", "line-tables", "bool", "false", "As for the pipelines">];
  let dependentDialects = ["::mlir::LLVM::LLVMDialect"];
}

#endif // TENSOROPT_COMPILER_PASSES_TD
