"""What an experimenter takes away: the dataset, payments, lab codes; and erasure."""

import time
from typing import Annotated

from fastapi import APIRouter, Form, Response

from refgame.concepts.tables import format_table
from refgame.store import interventions, lab_codes, payments
from refgame.web.experimenter import jobs
from refgame.web.experimenter.common import Study, download, go_to, page
from refgame.web.pages import Running

router = APIRouter()


@router.get("/data")
async def show(study: Study, server: Running, erased: bool = False) -> Response:
    read, catalogue = server.database.read, server.hub.writer.catalogue
    owed = await read(payments.list_payments, catalogue, study.name)
    lists = await read(payments.bonus_lists, study.name)
    return page(
        "data",
        study,
        settings=study.version and (await server.version(study.version)).study.settings,
        payments=owed,
        bonus_lists=[(one, payments.prolific_lines(owed, one.batch)) for one in lists],
        unused_codes=len(await read(lab_codes.unused_codes, study.name)),
        erased=erased,
    )


@router.post("/export")
async def export(study: Study, server: Running) -> Response:
    return await jobs.send_result(server, "export", study.name, f"{study.name}-dataset.zip")


@router.get("/payments.csv")
async def payment_table(study: Study, server: Running) -> Response:
    owed = await server.database.read(
        payments.list_payments, server.hub.writer.catalogue, study.name
    )
    table = format_table(payments.PAYMENT_COLUMNS, [payment.row() for payment in owed])
    return download(table, f"{study.name}-payments.csv")


@router.post("/bonuses")
async def new_bonus_list(study: Study, server: Running) -> Response:
    catalogue = server.hub.writer.catalogue
    await server.database.write(payments.make_bonus_list, catalogue, study.name, time.time())
    return go_to(study.name, "/data#payments")


@router.get("/bonuses/{batch}")
async def bonus_list(study: Study, batch: int, server: Running) -> Response:
    owed = await server.database.read(
        payments.list_payments, server.hub.writer.catalogue, study.name
    )
    return download(payments.prolific_lines(owed, batch), f"{study.name}-bonuses-{batch}.csv")


@router.post("/codes")
async def new_codes(
    study: Study, server: Running, count: Annotated[int, Form(ge=1, le=5000)]
) -> Response:
    await server.database.write(lab_codes.add_codes, study.name, count)
    return go_to(study.name, "/data#codes")


@router.get("/codes.csv")
async def codes(study: Study, server: Running) -> Response:
    unused = await server.database.read(lab_codes.unused_codes, study.name)
    return download(format_table(["code"], [{"code": code} for code in unused]), "lab-codes.csv")


@router.post("/erase")
async def erase(
    study: Study, server: Running, who: Annotated[str, Form(max_length=100)]
) -> Response:
    await interventions.erase(server.database, study.name, who)
    return go_to(study.name, "/data?erased=true#erase")
