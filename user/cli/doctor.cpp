#include "doctor/doctor.h"

#include "cli/commands.h"

namespace ktrace::cli {

int run_doctor(DoctorArguments arguments) {
  if (arguments.kconfig && arguments.table.format == "text") {
    write_output(arguments.table, FileAccess::anyone, doctor::write_kconfig);
    return 0;
  }
  const Table table = arguments.kconfig ? doctor::kernel_options() : doctor::diagnose();
  arguments.table.top = arguments.table.top.value_or(table.size);
  print_table(table, arguments.table);
  return 0;
}

}  // namespace ktrace::cli
