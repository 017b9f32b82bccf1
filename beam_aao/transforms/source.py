"""The source of the main job: input files to de-duplicated batches of posts."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import apache_beam as beam

from beam_aao.runs.completion import check_input_rejections
from beam_aao.runs.directory import RunDirectory
from beam_aao.runs.partitions import Partition, plan_post_partitions, read_post_partition
from beam_aao.runs.receipts import Receipt, merge_receipts
from beam_aao.runs.settings import RunSettings
from beam_aao.runs.staging import plan_read_tasks, stage_input
from beam_aao.transforms.batches import PostBatch

RECEIPTS_TAG = "receipts"


class MergeReceipts(beam.PTransform):
    """Receipts, of which there is always at least one, to one merged receipt."""

    def expand(self, receipts: beam.PCollection) -> beam.PCollection:
        return receipts | beam.CombineGlobally(merge_receipts).without_defaults()


class StageInput(beam.PTransform):
    """Reads the input files into staging files, and outputs the merged receipt."""

    def __init__(self, settings: RunSettings, directory: RunDirectory) -> None:
        super().__init__()
        self.settings, self.directory = settings, directory

    def expand(self, begin: beam.pvalue.PBegin) -> beam.PCollection:
        return (
            begin
            | "ListTasks" >> beam.Create(plan_read_tasks(self.settings.input_files, self.settings.max_posts))
            | "ReadFiles" >> beam.Map(stage_input, self.settings, self.directory)
            | MergeReceipts()
        )


def plan_partitions(input_receipt: Receipt, settings: RunSettings, directory: RunDirectory) -> Iterator[Any]:
    check_input_rejections(input_receipt, settings, directory)
    finished_tasks = set(directory.list_finished_tasks())
    for partition in plan_post_partitions(input_receipt.bucket_files):
        receipt = directory.read_receipt(partition.name) if partition.name in finished_tasks else None
        yield partition if receipt is None else beam.TaggedOutput(RECEIPTS_TAG, receipt)
    yield beam.TaggedOutput(RECEIPTS_TAG, replace(input_receipt, bucket_files=[]))


def read_batch(partition: Partition, directory: RunDirectory) -> PostBatch:
    deduplication = read_post_partition(partition, directory)
    return PostBatch(deduplication.posts, context=(partition.name, replace(deduplication, posts=[])))


class ReadPartitions(beam.PTransform):
    """The receipt of `StageInput` to a pair: a batch for each unfinished partition, and the receipts of finished tasks.

    Only byte offsets cross the shuffle that spreads the work.
    """

    def __init__(self, settings: RunSettings, directory: RunDirectory) -> None:
        super().__init__()
        self.settings, self.directory = settings, directory

    def expand(self, input_receipt: beam.PCollection) -> Any:
        plan = beam.FlatMap(plan_partitions, self.settings, self.directory)
        planned = input_receipt | "Plan" >> plan.with_outputs(RECEIPTS_TAG, main="partitions")
        batches = planned.partitions | beam.Reshuffle() | "Deduplicate" >> beam.Map(read_batch, self.directory)
        return batches, planned[RECEIPTS_TAG]
