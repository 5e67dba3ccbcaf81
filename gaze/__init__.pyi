from .estimator import GazeEstimator as GazeEstimator
from .hmm import CategoricalHMM as CategoricalHMM
from .hmm import GaussianHMM as GaussianHMM
