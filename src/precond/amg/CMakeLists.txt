target_sources(weft PRIVATE aggregate.c amg.c balance.c coarsest.c cycle.c hierarchy.c hints.c
  matrices.c modes.c nullspace.c report.c revisit.c signs.c smoother.c survey.c transfer.c work.c)
target_sources(weft PRIVATE ranks/algebra.c ranks/factor.c ranks/first.c ranks/gather.c
  ranks/guests.c ranks/labels.c ranks/messages.c ranks/operand.c ranks/part.c ranks/prospect.c)

weft_embed(weft wf_amg_kernels kernels/common.kernel kernels/survey.kernel kernels/smoother.kernel
  kernels/balance.kernel kernels/aggregate.kernel kernels/modes.kernel kernels/transfer.kernel
  kernels/ranks.kernel)
