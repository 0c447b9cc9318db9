"""The expectations that StableHLO's test vectors hold, and assertions at run time."""

import pytest

from harness import run_tool


def run_check(name, tensor, got, want):
    text = f"""func.func @main() {{
      %got = stablehlo.constant dense<{got}> : tensor<{tensor}>
      %want = stablehlo.constant dense<{want}> : tensor<{tensor}>
      stablehlo.custom_call @check.{name}(%got, %want) {{has_side_effect = true}}
          : (tensor<{tensor}>, tensor<{tensor}>) -> ()
      return
    }}"""
    return run_tool("tensor-run", "-", stdin=text)


@pytest.mark.parametrize(
    "case",
    [
        ("expect_eq", "2xf32", "[0x7FC00000, 0.0]", "[0xFFC00001, -0.0]"),
        ("expect_eq", "0xi1", "", ""),
        ("expect_close", "2xbf16", "[0x3F80, 0x8001]", "[0x3F83, 0x0002]"),
        ("expect_almost_eq", "complex<f64>", "(1.0, 2.0)", "(1.0009, 1.9991)"),
    ],
)
def test_an_expectation_that_holds(case):
    done = run_check(*case)
    assert (done.returncode, done.stderr) == (0, "")


@pytest.mark.parametrize(
    ("case", "message"),
    [
        (("expect_eq", "2x2xi8", "[[1, 2], [-3, 4]]", "[[1, 2], [3, 5]]"), "2 of 4 elements"),
        (("expect_eq", "2x2xi8", "[[1, 2], [-3, 4]]", "[[1, 2], [3, 5]]"), "[1, 0] got -3,"),
        (("expect_eq", "ui64", "18446744073709551615", "18446744073709551614"), "551614"),
        (("expect_close", "f16", "0x3C00", "0x3C04"), "got 1, expected 1.0039"),
        (("expect_close", "f32", "0x7F7FFFFF", "0x7F800000"), "expected inf"),
        (("expect_almost_eq", "f32", "0x7FC00000", "1.0"), "got nan"),
        (("expect_almost_eq", "complex<f32>", "(1.0, 2.0)", "(1.0, 2.5)"), "expected (1, 2.5)"),
    ],
)
def test_an_expectation_that_fails(case, message):
    done = run_check(*case)
    assert done.returncode == 1
    assert f":4:7: check.{case[0]} failed" in done.stderr
    assert message in done.stderr


@pytest.mark.parametrize(("value", "status"), [("1.2", 0), ("1.3", 1)])
def test_the_ops_of_the_check_dialect(value, status):
    text = """func.func @main(%x: tensor<f32>) {
      check.expect_eq %x, %x : tensor<f32>
      check.expect_almost_eq_const %x, dense<1.0> : tensor<f32>, tolerance = 0.25
      return
    }"""
    assert run_tool("tensor-run", "-", f"--input=f32={value}", stdin=text).returncode == status


@pytest.mark.parametrize(("value", "status"), [("-inf", 0), ("nan", 0), ("1", 0), ("inf", 1)])
def test_what_is_not_finite_is_the_most_ulps_away(value, status):
    text = f"""func.func @main(%x: tensor<f32>) {{
      %inf = stablehlo.constant dense<0x7F800000> : tensor<f32>
      check.expect_close %x, %inf, max_ulp_difference = {2**64 - 1},
          min_ulp_difference = {2**64 - 1} : tensor<f32>, tensor<f32>
      return
    }}"""
    assert run_tool("tensor-run", "-", f"--input=f32={value}", stdin=text).returncode == status


def test_an_assertion_on_a_value():
    text = """func.func @main(%n: tensor<i32>) {
      %zero = stablehlo.constant dense<0> : tensor<i32>
      %holds = stablehlo.compare GT, %n, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
      stablehlo.custom_call @shape_assertion(%holds, %n) {error_message = "{0} is too small"}
          : (tensor<i1>, tensor<i32>) -> ()
      return
    }"""
    assert run_tool("tensor-run", "-", "--input=i32=1", stdin=text).returncode == 0
    done = run_tool("tensor-run", "-", "--input=i32=-4", stdin=text)
    assert done.returncode == 1
    assert "-4 is too small" in done.stderr
