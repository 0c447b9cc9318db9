// Builds a program, compiles it once, and feeds its result back in.

#include <TensorOpt/Client/Client.h>
#include <TensorOpt/Client/Ops.h>

#include <iostream>

using namespace tensor_opt::client;

int main(int argc, char **argv) try {
  // One implicit step of the heat equation, and the heat that is left.
  Builder sum("sum");
  parameter(&sum, 0, {F32}) + parameter(&sum, 1, {F32});

  Builder b("heat");
  Op u = parameter(&b, 0, {F32, {1, 5}});
  Op side = broadcast(constant<float>(&b, -0.25), {1, 5});
  Op next = thomasSolve(side, one(&b, F32) - side - side, side, u);
  Op total = reduce(next, zero(&b, F32), *sum.build(), {0, 1});

  Client client = *Client::create(argc > 1 ? argv[1] : "cpu");
  Executable step = *client.compile(*b.build({next, total}));

  Buffer state = *client.toDevice(Literal::of<float>({{0, 0, 1, 0, 0}}));
  for (int i = 0; i < 3; ++i) {
    std::vector<Buffer> results = *step.execute({state});
    state = results[0];
    std::cout << *state.toLiteral() << "  " << *results[1].toLiteral() << '\n';
  }
} catch (const Error &error) {
  std::cerr << error.what() << '\n';
  return 1;
}
