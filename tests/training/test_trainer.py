import json
from dataclasses import replace
from pathlib import Path

import pytest
import torch
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors, trainers
from transformers import BertConfig, BertModel, PreTrainedTokenizerFast

from beam_aao.models.directory import read_model_config
from beam_aao.models.loading import load_annotator
from beam_aao.training import optimization, trainer
from beam_aao.training.fitting import fit_network
from beam_aao.training.settings import TrainingSettings
from beam_aao.training.validation import fit_calibration, measure_annotator, split_posts
from pipelines import train
from udfs.errors import UsageError
from udfs.label_format import parse_labelled_post, read_label_file

INVENTED_POSTS = read_label_file(Path(__file__).parents[2] / "data" / "invented_labels.jsonl")
DRUGS, SYMPTOMS = ("metformin", "insulin", "zoloft", "lipitor", "aspirin"), ("nausea", "pain", "cramps", "fatigue")


def create_record(drug, symptom, is_cause):
    text = f"I took {drug} {'and got' if is_cause else 'against'} {symptom}."
    event = {"assertion": "affirmed", "subject": "narrator", "agent_id": "g"}
    return {
        "text": text,
        "is_narrative": is_cause,
        "segments": [{"start": 0, "end": len(text), "stage": "complicating_action" if is_cause else "none"}],
        "spans": [
            {"id": "g", "type": "AGENT", "start": 0, "end": 1},
            {"id": "a", "type": "ACTION", "start": 2, "end": 7 + len(drug), "action_type": "use"} | event,
            {"id": "o", "type": "OUTCOME", "start": text.index(symptom), "end": len(text) - 1} | event,
        ],
        "links": [{"source_id": "a", "target_id": "o"} if is_cause else {"source_id": "o", "target_id": "a"}],
    }


RECORDS = [
    create_record(drug, symptom, is_cause) for drug in DRUGS for symptom in SYMPTOMS for is_cause in (True, False)
]
POSTS = [parse_labelled_post(record, str(index)) for index, record in enumerate(RECORDS)]


def create_encoder_directory(directory):
    tokenizer = Tokenizer(models.WordLevel(unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.BertPreTokenizer()
    special_tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"]
    tokenizer.train_from_iterator(
        [post.text for post in POSTS], trainers.WordLevelTrainer(special_tokens=special_tokens)
    )
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 3), ("[CLS]", 2))
    PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(directory)
    torch.manual_seed(0)
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    BertModel(BertConfig(vocab_size=32, max_position_embeddings=66, **sizes)).save_pretrained(directory)
    return str(directory)


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    encoder = create_encoder_directory(tmp_path_factory.mktemp("encoder"))
    return TrainingSettings(encoder=encoder, epochs=10, batch_size=200, learning_rate=5e-3, device="cpu")


def test_command_distils_prunes_and_exports(settings, tmp_path, capsys):
    (tmp_path / "labels.jsonl").write_text("".join(f"{json.dumps(record)}\n" for record in RECORDS))
    (tmp_path / "posts.csv").write_text("text\n" + "".join(f"{post.text.lower()}\n" for post in POSTS[:8]))
    output = tmp_path / "model"
    arguments = [
        *(f"--labels={tmp_path / 'labels.jsonl'}", f"--unlabelled={tmp_path / 'posts.csv'}", f"--output={output}"),
        *(f"--encoder={settings.encoder}", f"--teacher={settings.encoder}", "--teacher_batch_size=200"),
        *("--teacher_epochs=6", "--epochs=12", "--batch_size=200", "--learning_rate=5e-3", "--feed_forward_size=16"),
    ]
    train.main(arguments)
    assert "link_f1" in capsys.readouterr().out
    metrics, config = measure_annotator(load_annotator(output, "cpu"), POSTS), read_model_config(output)
    assert min(metrics[name] for name in ("span_exact_f1", "link_f1", "narrative_f1")) > 0.9
    assert config["encoder"]["intermediate_size"] == 16
    assert any(map(any, config["transitions"]))
    for path in output.iterdir():
        assert not any(
            str(prefix).encode() in path.read_bytes() for prefix in (tmp_path.parent, Path(__file__).parents[2])
        )
    with pytest.raises(UsageError, match="--overwrite"):
        train.main(arguments)
    with pytest.raises(UsageError, match="is a checkpoint"):
        load_annotator(tmp_path / "model.checkpoints" / "final", "cpu")


def test_paper_preset_combines_two_models(settings):
    annotator = trainer.fit_model(POSTS, replace(settings, preset="paper", sentence_encoder=settings.encoder))
    metrics = measure_annotator(annotator, POSTS)
    assert min(metrics["span_exact_f1"], metrics["stage_accuracy"]) > 0.9


def test_partial_labels_train_only_their_own_task(settings):
    posts = [parse_labelled_post({"text": p.text, "is_narrative": p.annotation.is_narrative}, p.post_id) for p in POSTS]
    model = fit_network(trainer.prepare_data(posts, settings), settings)
    assert measure_annotator(model.create_annotator(), posts)["narrative_f1"] > 0.9
    assert not model.network.transitions.any()


def test_resumed_training_equals_uninterrupted_training(settings, tmp_path, monkeypatch):
    settings = replace(settings, epochs=1)
    expected = fit_network(trainer.prepare_data(POSTS, settings), settings).network.state_dict()
    save_atomically, saved_steps = optimization.save_atomically, []

    def save_and_interrupt(state, path):
        save_atomically(state, path)
        saved_steps.append(state["progress"]["step"])
        if saved_steps == [1, 2]:
            raise KeyboardInterrupt

    monkeypatch.setattr(optimization, "CHECKPOINT_INTERVAL_SECONDS", 0)
    monkeypatch.setattr(optimization, "save_atomically", save_and_interrupt)
    data = trainer.prepare_data(POSTS, settings, checkpoint_directory=tmp_path)
    with pytest.raises(KeyboardInterrupt):
        fit_network(data, settings)
    torch.testing.assert_close(fit_network(data, settings).network.state_dict(), expected)
    assert saved_steps[:3] == [1, 2, 3]


def test_interrupted_export_keeps_the_previous_model(settings, tmp_path, monkeypatch):
    output = tmp_path / "model"
    output.mkdir()
    (output / "model.json").write_text("previous")

    def interrupt(*arguments):
        raise KeyboardInterrupt

    monkeypatch.setattr("beam_aao.training.export.write_graph", interrupt)
    with pytest.raises(KeyboardInterrupt):
        trainer.train_model(POSTS, output, replace(settings, epochs=0))
    assert [path.read_text() for path in output.iterdir()] == ["previous"]


def test_validation_split_shares_no_thread():
    posts = [replace(post, thread_id=str(index // 4)) for index, post in enumerate(POSTS)]
    training_threads, validation_threads = ({post.thread_id for post in part} for part in split_posts(posts, 0.2))
    assert (len(training_threads), len(validation_threads), training_threads & validation_threads) == (8, 2, set())


def test_calibration_lowers_scores_that_the_labels_contradict():
    annotator = load_annotator(device="cpu")
    posts = [
        replace(post, annotation=replace(post.annotation, links=post.annotation.links * (index % 2)))
        for index, post in enumerate(INVENTED_POSTS[:150])
    ]
    annotator.calibration = replace(fit_calibration(annotator, posts), link_threshold=0)
    scores = [link.score for annotation in annotator.annotate([p.text for p in posts]) for link in annotation.links]
    assert 0.3 < sum(scores) / len(scores) < 0.6


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tasks": ("mood",)}, "unknown task 'mood'"),
        ({"teacher": "large"}, "--unlabelled"),
        ({"epochs": -1}, "at least 0"),
    ],
)
def test_invalid_settings_are_refused(settings, changes, message):
    with pytest.raises(UsageError, match=message):
        trainer.fit_model(POSTS, replace(settings, **changes))
