// The options of each family of compilers. To teach ktrace an option, add its spelling to a row here.
#pragma once

#include <array>

#include "attribute/compilers/grammar.h"

namespace ktrace::attribute::compiler_options {

using enum Meaning;
using enum OptionForm;

// gcc 12, with its Fortran, D and Ada front ends. `gcc --help=separate` lists most that take the next word.
inline constexpr auto kGcc = std::to_array<OptionRow>({
    {preprocess, flag, "-E -M -MM --preprocess --dependencies --user-dependencies"},
    {syntax_only, flag, "-fsyntax-only --syntax-only"},
    {stop_early, flag, "-S --assemble", ".s"},
    {stop_at_object, flag, "-c --compile", ".o"},
    {question, flag,
     "-### --version --help --target-help -dumpversion -dumpfullversion -dumpmachine -dumpspecs"},
    {question, joined, "-print- --print-"},
    {question, separate, "--print-file-name --print-prog-name"},
    {other, flag, "--print-missing-file-dependencies -I-"},
    {output, joined_or_separate, "-o"},
    {output, separate, "--output"},
    {language, joined_or_separate, "-x"},
    {language, separate, "--language"},
    {include_dir, joined_or_separate, "-I -iquote"},
    {include_dir, separate, "--include-directory"},
    {system_include_dir, joined_or_separate, "-isystem -idirafter"},
    {system_include_dir, separate, "--include-directory-after"},
    {library_dir, joined_or_separate, "-L"},
    {library_dir, separate, "--library-directory"},
    {passed_on, separate, "-Xlinker --for-linker -Xpreprocessor"},
    {passed_on_list, joined, "-Wl, -Wp,"},
    {other, separate,
     "-A -B -D -F -Hd -Hf -J -MF -MQ -MT -R -T -Tbss -Tdata -Ttext -U -Xassembler -Xf "
     "-aux-info -dumpbase -dumpbase-ext -dumpdir -e -fintrinsic-modules-path -gnatO -h -imacros -imultiarch "
     "-imultilib -include -iprefix -isysroot -iwithprefix -iwithprefixbefore -l -specs -u -wrapper -z"},
    {other, separate,
     "--assert --define-macro --dump --dumpbase --dumpbase-ext --dumpdir --entry --for-assembler "
     "--force-link --imacros --include --include-prefix --include-with-prefix --include-with-prefix-after "
     "--include-with-prefix-before --machine --param --prefix --specs --std --sysroot --undefine-macro"},
});

// What gcc and clang add when they build for Apple's systems.
inline constexpr auto kDarwin = std::to_array<OptionRow>({
    {other, separate,
     "-allowable_client -arch -arch_only -bundle_loader -client_name -compatibility_version -current_version "
     "-dylib_file -dylinker_install_name -exported_symbols_list -filelist -force_load -framework -iframework "
     "-image_base -init -install_name -lazy_framework -lazy_library -multiply_defined -pagezero_size "
     "-read_only_relocs -rpath -seg1addr -seg_addr_table -seg_addr_table_filename -segs_read_only_addr "
     "-segs_read_write_addr -sub_library -sub_umbrella -umbrella -undefined -unexported_symbols_list "
     "-weak_framework -weak_library -weak_reference_mismatches"},
    {other, two_values, "-sectobjectsymbols -segaddr"},
    {other, three_values, "-sectalign -sectcreate -sectorder -segcreate -segprot"},
});

// What clang 22 adds to gcc's.
inline constexpr auto kClang = std::to_array<OptionRow>({
    {stop_early, flag, "--precompile", ".pcm"},
    {stop_early, flag, "-emit-ast", ".ast"},
    {stop_early, flag, "--analyze", ".plist"},
    {emit_llvm, flag, "-emit-llvm"},
    {question, flag, "-help --help-hidden -ccc-print-phases -ccc-print-bindings"},
    {question, joined, "--autocomplete="},
    {input, rest, "--"},
    {system_include_dir, joined_or_separate, "-cxx-isystem -isystem-after -stdlib++-isystem"},
    {passed_on, separate, "-Xclang"},
    {other, joined, "-objcmt- -object"},  // These are not -o.
    {other, separate,
     "-G -MJ -Xanalyzer -Xarch_device -Xarch_host -Xclangas -Xcuda-fatbinary -Xcuda-ptxas -Xflang "
     "-Xoffload-linker -Xopenmp-target -b -ccc-gcc-name -ccc-install-dir -darwin-target-variant "
     "-darwin-target-variant-triple -dependency-dot -dependency-file -dsym-dir -fdebug-compilation-dir "
     "-fmodules-user-build-path -ftrapv-handler -gcc-toolchain -gen-cdb-fragment-path -iapinotes-modules "
     "-iframeworkwithsysroot -include-pch -ivfsoverlay -iwithsysroot -main-file-name -meabi -mllvm -mmlir "
     "-module-dependency-dir -module-dir -mthread-model -object-file-name -resource-dir "
     "-serialize-diagnostics "
     "-target -triple -vfsoverlay -working-directory"},
    {other, separate,
     "--analyzer-output --config --dyld-prefix --mhwdiv --no-system-header-prefix --rtlib "
     "--serialize-diagnostics --stdlib --system-header-prefix --vfsoverlay"},
});

// What Intel's compilers add to clang's. -xHost and -xCORE-AVX2 name processors, so -x is a language only if
// the word that is joined to it is one.
inline constexpr auto kIntel = std::to_array<OptionRow>({
    {preprocess, flag, "-EP"},
    {language, separate, "-x"},
    {all_sources, flag, "-xc -xc++ -xc-header -xc++-header -xassembler -xassembler-with-cpp"},
    {other, joined, "-openmp -opt-"},  // These are not -o.
    {other, separate,
     "-Xs -Xsycl-target-backend -Xsycl-target-frontend -Xsycl-target-linker -fp-model -module"},
});

// `nvcc --help`, of CUDA 13.2.
inline constexpr auto kNvcc = std::to_array<OptionRow>({
    {preprocess, flag, "-E --preprocess -M --generate-dependencies -MM --generate-nonsystem-dependencies"},
    {stop_at_object, flag, "-c --compile -dc --device-c -dw --device-w", ".o"},
    {stop_early, flag, "-cuda --cuda", ".cu.cpp.ii"},
    {stop_early, flag, "-cubin --cubin", ".cubin"},
    {stop_early, flag, "-fatbin --fatbin", ".fatbin"},
    {stop_early, flag, "-ptx --ptx", ".ptx"},
    {stop_early, flag, "-optix-ir --optix-ir", ".optixir"},
    {stop_early, flag, "-ltoir --ltoir", ".ltoir"},
    {link_as, flag, "-dlink --device-link", "a_dlink.o"},
    {link_as, flag, "-lib --lib", "a.a"},
    {question, flag,
     "-V --version -h --help -dryrun --dryrun -code-ls --list-gpu-code -arch-ls --list-gpu-arch"},
    {output, separate, "-o --output-file"},
    {output_dir, separate, "-odir --output-directory"},
    {all_sources, separate, "-x --x"},
    {response_file, separate, "-optf --options-file"},
    {include_dir, joined_or_separate, "-I"},
    {include_dir, separate, "--include-path"},
    {system_include_dir, separate, "-isystem --system-include"},
    {library_dir, joined_or_separate, "-L"},
    {library_dir, separate, "--library-path"},
    {other, separate,
     "-D --define-macro -U --undefine-macro -l --library -include --pre-include -MF --dependency-output "
     "-MT --dependency-target-name -ccbin --compiler-bindir -arbin --archiver-binary -cudart --cudart "
     "-cudadevrt --cudadevrt -ldir --libdevice-directory -target-dir --target-directory "
     "-opt-info --optimization-info -O --optimize -Ofc --Ofast-compile -dopt --dopt -std --std -m --machine "
     "-ftemplate-backtrace-limit --ftemplate-backtrace-limit -ftemplate-depth --ftemplate-depth "
     "-Xcompiler --compiler-options -Xlinker --linker-options -Xarchive --archive-options "
     "-Xptxas --ptxas-options -Xnvlink --nvlink-options -Xcudafe -Xfatbin -Xcicc "
     "-static-global-template-stub --static-global-template-stub "
     "-device-entity-has-hidden-visibility --device-entity-has-hidden-visibility -t --threads "
     "-split-compile --split-compile -split-compile-extended --split-compile-extended "
     "-fdevice-time-trace --fdevice-time-trace -keep-dir --keep-dir -time --time -run-args --run-args "
     "-idp --input-drive-prefix -ddp --dependency-drive-prefix -dp --drive-prefix "
     "-arch --gpu-architecture -code --gpu-code -gencode --generate-code -rdc --relocatable-device-code "
     "-e --entries -maxrregcount --maxrregcount -ftz --ftz -prec-div --prec-div -prec-sqrt --prec-sqrt "
     "-fmad --fmad -default-stream --default-stream -Werror --Werror -diag-error --diag-error "
     "-diag-suppress --diag-suppress -diag-warn --diag-warn -hls --host-linker-script "
     "-brief-diag --brief-diagnostics -jtd --jump-table-density -device-stack-protector "
     "--device-stack-protector -compress-mode --compress-mode -frandom-seed --frandom-seed "
     "-fdevice-sanitize --fdevice-sanitize"},
});

// `clang-cl /?`, of clang 22. The joined options are those whose value may look like a path.
inline constexpr auto kCl = std::to_array<OptionRow>({
    {preprocess, flag, "-E -EP"},
    {preprocess, flag, "-P", ".i"},
    {syntax_only, flag, "-Zs -fsyntax-only"},
    {stop_at_object, flag, "-c", ".obj"},
    {link_as, flag, "-LD -LDd", ".dll"},
    {question, flag, "-? -help -HELP --help --version -###"},
    {question, joined, "-print- --print-"},
    {input, rest, "--"},
    {source, joined_or_separate, "-Tc -Tp"},
    {all_sources, flag, "-TC -TP"},
    {language, separate, "-x"},
    {output, joined_or_separate, "-o"},
    {object_output, joined, "-Fo"},
    {object_output, joined_or_separate, "-Fo:"},
    {program_output, joined, "-Fe"},
    {program_output, joined_or_separate, "-Fe:"},
    {preprocessed_output, joined, "-Fi"},
    {preprocessed_output, joined_or_separate, "-Fi:"},
    {linker_argument, rest, "-link"},
    {include_dir, joined_or_separate, "-I"},
    {system_include_dir, joined_or_separate, "-imsvc -external:I"},
    {other, joined, "-Fa -Fd -Fp -FR -Fr -Yc -Yu -clang: -openmp -pathmap:"},
    {other, joined_or_separate,
     "-D -U -FI -Fp: -diasdkdir -vctoolsdir -vctoolsversion -winsdkdir -winsdkversion -winsysroot"},
    {other, separate, "-Xclang -Xlinker -mllvm -resource-dir -target -vfsoverlay"},
});

// What differs in the programs that a driver starts: cc1 and the linker.
inline constexpr auto kDriverChildren = std::to_array<OptionRow>({
    {library_dir, separate, "--library-path"},
    {other, separate, "-MD -MMD"},
});

}  // namespace ktrace::attribute::compiler_options
