#include <fmt/core.h>

#include "client/cli/commands.h"
#include "client/cli/json.h"
#include "client/cli/record_text.h"
#include "client/cli/text.h"

namespace sktune::cli {
namespace {

std::string devices_table(const std::vector<client::Device>& devices) {
  if (devices.empty()) {
    return "There are no OpenCL devices. A GPU needs its maker's OpenCL driver.";
  }
  std::vector<std::vector<std::string>> table{
      {"index", "OpenCL device", "kind", "units", "memory", "f64", "platform", "driver"}};
  for (const client::Device& device : devices) {
    table.push_back(
        {std::to_string(device.index), device.name, device.is_gpu ? "GPU" : "CPU",
         std::to_string(device.compute_units),
         fmt::format("{:.1f} GiB", static_cast<double>(device.memory_bytes) / (1 << 30)),
         device.has_f64 ? "yes" : "no", device.platform, device.driver,
         device.in_use ? "in use" : ""});
  }
  return format_table(table, "><<>><<<<");
}

}  // namespace

ExitStatus list_devices(const Arguments& arguments, client::Client& client) {
  const client::Hardware hardware = client.hardware();
  if (arguments.json) {
    say(hardware_json(hardware));
    return done;
  }
  say(fmt::format("Plans run on: {}\n\n{}", describe(hardware.machine),
                  devices_table(hardware.devices)));
  if (!hardware.advice.empty()) say("\n" + hardware.advice);
  return done;
}

}  // namespace sktune::cli
