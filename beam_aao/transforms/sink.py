"""The sink of the main job: shards, the `graphs` table and the manifest."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import apache_beam as beam

from beam_aao.runs.completion import complete_run
from beam_aao.runs.directory import RunDirectory
from beam_aao.runs.partitions import Partition, plan_thread_partitions, write_post_partition, write_thread_partition
from beam_aao.runs.receipts import Receipt
from beam_aao.runs.settings import RunSettings
from beam_aao.transforms.batches import PostBatch
from beam_aao.transforms.source import MergeReceipts


def write_batch(batch: PostBatch, directory: RunDirectory) -> Receipt:
    name, deduplication = batch.context
    return write_post_partition(name, batch.tables, deduplication, directory)


def plan_threads(receipt: Receipt) -> Iterator[Partition]:
    yield from plan_thread_partitions(receipt.bucket_files)


class WriteShards(beam.PTransform):
    """Batches with tables to their receipts."""

    def __init__(self, directory: RunDirectory) -> None:
        super().__init__()
        self.directory = directory

    def expand(self, batches: beam.PCollection) -> beam.PCollection:
        return batches | "WriteParquet" >> beam.Map(write_batch, self.directory)


class WriteThreadGraphs(beam.PTransform):
    """Merges the thread summaries that the partitions staged. Takes a tuple of receipts, and outputs all receipts."""

    def __init__(self, directory: RunDirectory) -> None:
        super().__init__()
        self.directory = directory

    def expand(self, receipts: Any) -> beam.PCollection:
        merged = receipts | "CollectPartitions" >> beam.Flatten() | MergeReceipts()
        graph_receipts = (
            merged
            | "Plan" >> beam.FlatMap(plan_threads)
            | beam.Reshuffle()
            | "WriteParquet" >> beam.Map(write_thread_partition, self.directory)
        )
        earlier_receipts = merged | "DropOffsets" >> beam.Map(lambda receipt: replace(receipt, bucket_files=[]))
        return (earlier_receipts, graph_receipts) | "CollectAll" >> beam.Flatten()


class WriteManifest(beam.PTransform):
    """Completes the run once all receipts have arrived. It is a step because the launcher may have exited."""

    def __init__(self, settings: RunSettings, directory: RunDirectory) -> None:
        super().__init__()
        self.settings, self.directory = settings, directory

    def expand(self, receipts: beam.PCollection) -> beam.PCollection:
        return receipts | MergeReceipts() | "Complete" >> beam.Map(complete_run, self.settings, self.directory)
