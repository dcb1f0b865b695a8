import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import psutil
import pytest
import requests

from tests.service.sites import DOCUMENTS, admin_token, freeze_when, kill, only_on
from tests.waiting import until
from topictree_site.workflows.importing.models import Report, StagedFile


def test_an_upload_that_was_acknowledged_arrives_and_one_that_was_cut_off_can_be_sent_again(site):
    token = admin_token()
    web = site.serve().ready(token)
    assert web.upload({"kept.txt": "The payslip was acknowledged."}).status_code == 202
    reports = Report.objects.count()

    many = {f"cut {number}.txt": f"Toner order number {number} for the printer." for number in range(150)}
    with socket.create_connection(("127.0.0.1", urlsplit(web.url).port)) as slow, ThreadPoolExecutor() as pool:
        slow.sendall(b"POST /api/v1/collections/1/uploads HTTP/1.1\r\nContent-Length: 9999999\r\n\r\n" + b"x" * 999_999)
        upload = pool.submit(web.upload, many)
        freeze_when(web.process, lambda: StagedFile.objects.count() > 3)
        kill(web.process)
        with pytest.raises(requests.ConnectionError):
            upload.result()
    assert Report.objects.count() == reports

    web = site.serve(TOPICTREE_WORKERS="1").ready(token)
    site.assert_sound(DOCUMENTS + 1)
    assert web.upload(many).status_code == 202
    site.assert_sound(DOCUMENTS + 1 + len(many))


@only_on("sqlite")
def test_a_further_web_process_answers_is_replaced_and_ends_with_the_first(site):
    web = site.serve(TOPICTREE_WEB_PROCESSES="2").ready()
    first = psutil.Process(web.process.pid)
    (further,) = first.children()
    further.kill()
    until(lambda: [child for child in first.children() if child != further and "serve" in child.cmdline()])

    first.suspend()
    web.client.close()
    assert web.health()["checks"]["database"]
    kill(web.process)
