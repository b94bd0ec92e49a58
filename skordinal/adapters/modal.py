"""skordinal in modAL: a ``*_sampling`` function for each strategy, and a mended learner."""

from .. import active
from ._modal_learner import ActiveLearner
from ._modal_multilabel import tag_sampling, threshold_sampling
from ._modal_sampling import Sampler, sampling_function

__all__ = [
    "ActiveLearner",
    "Sampler",
    "alce_sampling",
    "alor_sampling",
    "aocecm_sampling",
    "entropy_sampling",
    "expected_cost_sampling",
    "fista_sampling",
    "igs_sampling",
    "least_confidence_sampling",
    "logita_sampling",
    "margin_sampling",
    "mcpal_sampling",
    "mcsvma_sampling",
    "random_sampling",
    "tag_sampling",
    "threshold_sampling",
]

expected_cost_sampling = sampling_function(active.ExpectedCostReduction, "expected_cost_sampling")
aocecm_sampling = sampling_function(active.AOCECM, "aocecm_sampling")
random_sampling = sampling_function(active.RandomSampling, "random_sampling")
entropy_sampling = sampling_function(active.EntropySampling, "entropy_sampling")
least_confidence_sampling = sampling_function(
    active.LeastConfidenceSampling, "least_confidence_sampling"
)
margin_sampling = sampling_function(active.MarginSampling, "margin_sampling")
mcsvma_sampling = sampling_function(active.MCSVMA, "mcsvma_sampling")
mcpal_sampling = sampling_function(active.McPAL, "mcpal_sampling")
igs_sampling = sampling_function(active.IGS, "igs_sampling")
fista_sampling = sampling_function(active.FISTA, "fista_sampling")
alce_sampling = sampling_function(active.ALCE, "alce_sampling")
logita_sampling = sampling_function(active.LogitA, "logita_sampling")
alor_sampling = sampling_function(active.ALOR, "alor_sampling")
