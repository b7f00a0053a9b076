# bench-npp, for `make bench` if NPP is in the CUDA toolkit, or in include/ and lib/ of the folder NPP_HOME.

NPP_HOME ?= $(CUDA_HOME)
NPP_BENCH := $(if $(and $(CUDA_ARCHS),$(wildcard $(NPP_HOME)/include/npp.h)),$(BUILD)/bench-npp)

$(BUILD)/bench-npp: tests/bench/npp/compare.cu
	@echo "NVCC $<"
	@mkdir -p $(@D)
	@$(NVCC) -std=c++17 -O2 $(if $(WERROR),-Werror all-warnings) -isystem $(NPP_HOME)/include $< -o $@ \
		$(foreach folder,$(wildcard $(NPP_HOME)/lib64 $(NPP_HOME)/lib),-L$(folder) -Xlinker -rpath,$(folder)) \
		$(addprefix -lnpp,c ial icc idei if ig im ist itc)

bench: $(NPP_BENCH)
