"""The staff's pages for whole labs."""

from collections import Counter
from zoneinfo import ZoneInfo

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.views.decorators.http import require_POST

from coosca.errors import CooscaError
from coosca.server import jobs, scores
from coosca.server import labs as library
from coosca.server.forms import AssignmentForm
from coosca.server.models import Assignment, Job, Submission, writing
from coosca.server.views import access
from coosca.server.views.access import for_staff, for_teachers
from coosca.teach import shipped_labs
from coosca.teach.grading.roster import parse_roster

_PAGE = 100


@for_staff
def labs(request: HttpRequest) -> HttpResponse:
    rows = [
        (lab, scores.class_work(lab).exclude(counted=None).count())
        for lab in Assignment.objects.order_by("pk")
    ]
    unfinished = Job.objects.filter(state__in=Job.UNFINISHED)
    queue = Counter(unfinished.values_list("state", flat=True))
    context = {"rows": rows, "students": scores.students().count(), "shipped": shipped_labs()}
    counts = {"running": queue[Job.RUNNING], "waiting": queue[Job.WAITING]}
    return render(request, "course/labs.html", context | counts)


@for_teachers
@require_POST
def add_lab(request: HttpRequest) -> HttpResponse:
    if upload := request.FILES.get("archive"):
        assignment = library.add(*library.store(upload, upload.name))
    elif (name := request.POST.get("shipped")) in [lab.folder.name for lab in shipped_labs()]:
        assignment = library.add(name)
    else:
        raise CooscaError("Choose a shipped lab, or a zip of your own.")
    return redirect("lab-settings", assignment.slug)


@for_teachers
def lab_settings(request: HttpRequest, slug: str) -> HttpResponse:
    lab = get_object_or_404(Assignment, slug=slug)
    if upload := request.FILES.get("archive"):
        library.replace(lab, *library.store(upload, upload.name))
        messages.success(request, "The lab is replaced. Grade again to apply its checks.")
        return redirect("overview", slug)
    form = AssignmentForm(request.POST or None, instance=Assignment.objects.get(pk=lab.pk))
    if form.is_valid():
        with writing():
            form.instance.save(update_fields=AssignmentForm.Meta.fields)
        return redirect("overview", slug)
    with timezone.override(ZoneInfo(lab.time_zone)):
        return render(request, "course/settings.html", {"lab": lab, "form": form})


@for_staff
def overview(request: HttpRequest, slug: str) -> HttpResponse:
    lab = get_object_or_404(Assignment, slug=slug)
    work, everyone = scores.class_work(lab), scores.students()
    stuck = work.exclude(stuck_on="").values_list("stuck_on").annotate(Count("pk"))
    order = {check["name"]: place for place, check in enumerate(lab.checks)}
    counts = work.aggregate(
        started=Count("pk"),
        handed_in=Count("counted"),
        graded=Count("counted__score"),
        failed=Count("pk", filter=Q(counted__error__gt="")),
    )
    shown = everyone
    if words := request.GET.get("find", "").replace("\0", "").strip():
        shown = shown.filter(Q(name__icontains=words) | Q(roster_id__icontains=words))
    if check := request.GET.get("stuck", "").replace("\0", ""):
        shown = shown.filter(pk__in=work.filter(stuck_on=check).values("user"))
    page = Paginator(shown, _PAGE).get_page(request.GET.get("page"))
    context = {
        "lab": lab,
        "students": everyone.count(),
        "stuck": sorted(stuck, key=lambda row: order.get(row[0], len(order))),
        "trial": lab.job_set.filter(kind=Job.TRIAL).order_by("-pk").first(),
        "marking": lab.job_set.filter(kind=Job.MARK, state__in=Job.UNFINISHED).count(),
        "page": page,
        "standings": scores.standings(lab, list(page)),
    }
    return render(request, "course/overview.html", context | counts)


@for_staff
@require_POST
def grade_again(request: HttpRequest, slug: str) -> HttpResponse:
    lab = get_object_or_404(Assignment, slug=slug)
    counted = Submission.objects.filter(pk__in=scores.class_work(lab).values("counted"))
    submissions = list(counted.select_related("workspace").defer("marks", "workspace__files"))
    with writing():
        jobs.add(Job.TRIAL, lab)
        jobs.grade_again(lab, submissions)
    messages.success(request, f"Submissions that will be graded again: {len(submissions)}.")
    return redirect("overview", slug)


@for_teachers
@require_POST
def release(request: HttpRequest, slug: str) -> HttpResponse:
    lab = get_object_or_404(Assignment, slug=slug)
    lab.is_released = request.POST.get("released") == "yes"
    with writing():
        lab.save(update_fields=["is_released"])
    shown = "Students can see their marks." if lab.is_released else "Marks are hidden again."
    messages.success(request, shown)
    return redirect("overview", slug)


@for_staff
def gradebook(request: HttpRequest, slug: str) -> HttpResponse:
    lab = get_object_or_404(Assignment, slug=slug)
    return access.download(scores.gradebook(lab), f"gradebook-{slug}.csv")


@for_staff
@require_POST
def upload(request: HttpRequest, slug: str) -> HttpResponse:
    lab = get_object_or_404(Assignment, slug=slug)
    if not (file := request.FILES.get("roster")):
        raise CooscaError("Choose the class list that Moodle or Canvas exported.")
    made = scores.upload(lab, parse_roster(file.read(), file.name))
    return access.download(made.data, f"{slug}-{made.name}")


@for_staff
def class_gradebook(request: HttpRequest) -> HttpResponse:
    return access.download(scores.class_gradebook(), "gradebook.csv")
