"""Each model's settings. The defaults suit a CPU; the profile `paper` has the papers' own."""

from pydantic import NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from cxreport.errors import CxreportError
from cxreport.models.fit_settings import FitSettings, Share
from cxreport.settings import Settings


class NetworkSettings(Settings):
    """What every network has."""

    fit: FitSettings = FitSettings()
    """How it is trained."""
    size: PositiveInt = 128
    """The width of every hidden layer."""
    word_size: PositiveInt = 128
    """The width of a word's embedding."""
    word_vectors: str = ""
    """A word2vec file, text or .bin, to start the word embeddings from. Its width must be word_size."""
    attention_size: PositiveInt = 32
    """The hidden width of visual attention, which only vti and img_attn have."""
    dropout: Share = 0.15
    """In the Transformers, and before and after the decoder."""
    feature_dropout: Share = 0.4
    """The share of the encoder's channels that is hidden, for each image in training."""
    remind: bool = True
    """The decoder gets what it starts from again with every word."""
    findings_sentences: PositiveInt = 9
    """The most sentences in a draft's findings."""
    impression_sentences: PositiveInt = 3
    """The most in its impression."""
    sentence_words: PositiveInt = 28
    """The most words in a draft's sentence."""
    temperature: PositiveFloat = 0.7
    """With top_k, it shapes the variants, and the samples behind vti's single best report."""
    top_k: PositiveInt = 10
    """A sampled word is one of this many likeliest."""


class SentenceSettings(NetworkSettings):
    """For a network that plans its sentences, and then writes each on its own."""

    fill_threshold: Share = 0.25
    """The findings get one more sentence while that is likelier than this. Lower gives longer drafts."""
    cue_weight: NonNegativeFloat = 3
    """The weight of learning which findings a sentence states, ahead of its words. 0 leaves that step out."""
    cue_threshold: Share = 0.17
    """A finding is stated if it is likelier than this. Lower catches more, with more false alarms."""


class VtiSettings(SentenceSettings):
    fill_threshold: Share = 0.15
    """The findings get one more sentence while that is likelier than this. Lower gives longer drafts."""
    topic_size: PositiveInt = 32
    """The width of z, a sentence's latent topic."""
    layers: PositiveInt = 1
    """In each of the two Transformers."""
    training_samples: PositiveInt = 1
    """L, the topics drawn for each sentence in the ELBO."""
    beta: NonNegativeFloat = 0.4
    """The weight of the KL term at the top of a cycle."""
    cycle_epochs: PositiveFloat = 3
    """Beta rises from 0 over the first half of each cycle."""
    averaged_samples: PositiveInt = 24
    """The topics drawn for each sentence of the single best report."""


class BaselineSettings(NetworkSettings):
    beam: PositiveInt = 3
    """The reports that beam search follows at once."""


class OrthogonalSettings(SentenceSettings):
    content_selection: bool = True
    """IC, the informative content gate."""
    topical_continuity: bool = True
    """TC, the continuity and control gates."""
    orthogonal_states: bool = True
    """O, which keeps each sentence's state orthogonal to the mean of the earlier ones."""
    pretraining_epochs: NonNegativeInt = 3
    """PT, on entity prediction. 0 turns it off."""
    entities: PositiveInt = 200
    """The most entity clusters."""
    layers: PositiveInt = 1
    """In the Transformer over the indication."""
    beam: PositiveInt = 16
    """The candidates for each sentence. Drafting takes time in proportion."""


class GroundedSettings(Settings):
    min_patients: PositiveInt = 3
    """A sentence is used once this many training patients' reports have it, word for word."""
    sentences: PositiveInt = 600
    """The most sentences to compose from."""
    penalty: PositiveFloat = 5
    """The ridge penalty. The higher it is, the less the wording depends on the image."""
    length: PositiveFloat = 1
    """The length of the findings, against what a radiologist would be expected to write."""


class ModelsSettings(Settings):
    grounded: GroundedSettings = GroundedSettings()
    """Our own: the classifier's findings, in the archive's sentences."""
    vti: VtiSettings = VtiSettings()
    """Variational topic inference."""
    orthogonal: OrthogonalSettings = OrthogonalSettings()
    """Orthogonal sentence states."""
    img_rnn: BaselineSettings = BaselineSettings()
    """A baseline: the whole report from the mean image."""
    img_attn: BaselineSettings = BaselineSettings()
    """A baseline: the whole report, with attention over the images."""

    def of(self, name: str) -> NetworkSettings:
        """The settings of a network, which is any model but grounded."""
        networks = {name: own for name, own in self if isinstance(own, NetworkSettings)}
        if name not in networks:
            raise CxreportError(f"There is no network '{name}'. Choose from {', '.join(networks)}.")
        return networks[name]
